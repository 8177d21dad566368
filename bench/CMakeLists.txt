find_package(benchmark REQUIRED)

file(GLOB benchmarks CONFIGURE_DEPENDS *_bench.cc)
add_executable(ibaudit_benchmarks ${benchmarks})
target_link_libraries(ibaudit_benchmarks PRIVATE ibaudit_app benchmark::benchmark_main)
target_precompile_headers(ibaudit_benchmarks REUSE_FROM ibaudit_precompiled)
ibaudit_use_mimalloc(ibaudit_benchmarks)

# Each folder with a main.cc is a program of that name.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */main.cc)
foreach(main IN LISTS programs)
  cmake_path(GET main PARENT_PATH name)
  add_executable(${name} ${main})
  target_link_libraries(${name} PRIVATE ibaudit_app)
endforeach()
