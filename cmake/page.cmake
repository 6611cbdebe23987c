# The page's style and scripts, as lists of bytes that src/report/page/page.c includes.
file(GLOB page_files CONFIGURE_DEPENDS src/report/page/*.css src/report/page/*.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
foreach(path ${page_files})
  get_filename_component(name ${path} NAME)
  file(READ ${path} digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
  file(CONFIGURE OUTPUT generated/${name}.inc CONTENT "${bytes}\n")
endforeach()
