pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Tests and benchmarks reach the library's insides, so they link it statically.
function(add_inside_program name folder)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE holdback_internal holdback_static)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS tests/support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC tests)
target_link_libraries(test_support PUBLIC holdback_internal holdback_static PkgConfig::CMOCKA)

file(GLOB test_sources CONFIGURE_DEPENDS tests/*/test_*.c)
foreach(source ${test_sources})
  string(REGEX REPLACE ".*/([^/]+)/test_([^/]+)\\.c" "\\1_\\2" name ${source})
  add_inside_program(test_${name} tests ${source})
  target_link_libraries(test_${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()

file(GLOB bench_sources CONFIGURE_DEPENDS bench/native/*.c)
foreach(source ${bench_sources})
  get_filename_component(name ${source} NAME_WE)
  add_inside_program(bench_${name} bench ${source})
endforeach()

add_inside_program(example_train examples examples/train.c)
