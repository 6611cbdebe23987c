# The Python package. A wheel takes the component `python`; for development, the folder python/ of
# the build holds the same package, with links to the sources.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

set(package ${CMAKE_BINARY_DIR}/python/holdback)
file(GLOB extension_sources CONFIGURE_DEPENDS python/extension/*.c)
Python_add_library(holdback_extension MODULE ${extension_sources})
target_link_libraries(holdback_extension PRIVATE holdback_static)
# One binary serves every Python from 3.11 on, and keeps the library's symbols to itself.
target_compile_definitions(holdback_extension PRIVATE Py_LIMITED_API=0x030B0000)
target_link_options(holdback_extension PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(holdback_extension PROPERTIES
  OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package} LINKER_LANGUAGE C)

add_custom_command(
  OUTPUT ${package}/_operations.py
  COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/python/write_operations.py
          $<TARGET_FILE:holdback_extension> ${package}/_operations.py
  DEPENDS holdback_extension python/write_operations.py
  COMMENT "Writing a Python function for each operation")
add_custom_target(holdback_python ALL DEPENDS ${package}/_operations.py)

file(GLOB package_sources CONFIGURE_DEPENDS python/holdback/*.py* python/holdback/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source ${package_sources})
  get_filename_component(name ${source} NAME)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS holdback_extension DESTINATION holdback COMPONENT python)
  install(FILES ${package}/_operations.py DESTINATION holdback COMPONENT python)
  install(TARGETS holdback_command holdback-serve
          DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
