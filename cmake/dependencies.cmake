find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

set(linked_packages libxxhash libutf8proc zlib libzstd json-c lapacke sqlite3 libsodium)
pkg_check_modules(LINKED REQUIRED ${linked_packages})
pkg_check_modules(HTTP REQUIRED IMPORTED_TARGET libmicrohttpd json-c libsodium)

# Headers only. Debian keeps Dragonbox's in a folder named for its version.
file(GLOB dragonbox_folders /usr/include/dragonbox-* /usr/local/include/dragonbox-*)
find_path(DRAGONBOX_INCLUDE dragonbox/dragonbox.h HINTS ${dragonbox_folders} REQUIRED)
find_path(FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)
find_path(RANDOM123_INCLUDE Random123/philox.h REQUIRED)

set(dependency_includes
    ${LINKED_INCLUDE_DIRS} ${DRAGONBOX_INCLUDE} ${FAST_FLOAT_INCLUDE} ${RANDOM123_INCLUDE})
set(dependency_libraries ${LINKED_LDFLAGS} -pthread -lm ${CMAKE_DL_LIBS})
