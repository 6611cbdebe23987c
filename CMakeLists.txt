cmake_minimum_required(VERSION 3.22)

file(STRINGS include/holdback/status.h version_line REGEX "define HBK_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(holdback VERSION ${version} LANGUAGES C CXX)

option(HOLDBACK_TESTS "Build the C tests and benchmarks" OFF)
option(HOLDBACK_PYTHON "Build the Python package, in python/ of the build folder" OFF)
option(HOLDBACK_WERROR "Make warnings errors" OFF)
option(HOLDBACK_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/page.cmake)
include(cmake/library.cmake)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(holdback_command ${command_sources})
target_link_libraries(holdback_command PRIVATE holdback_static)
set_target_properties(holdback_command PROPERTIES OUTPUT_NAME holdback LINKER_LANGUAGE C)

file(GLOB server_sources CONFIGURE_DEPENDS server/*.c)
add_executable(holdback-serve ${server_sources} cli/arguments.c cli/help.c)
target_include_directories(holdback-serve PRIVATE cli)
target_link_libraries(holdback-serve PRIVATE holdback_static PkgConfig::HTTP)
set_target_properties(holdback-serve PROPERTIES LINKER_LANGUAGE C)

include(cmake/install.cmake)

if(HOLDBACK_PYTHON)
  include(cmake/python.cmake)
endif()

if(HOLDBACK_TESTS)
  enable_testing()
  include(cmake/tests.cmake)
endif()
