find_package(GTest REQUIRED)
include(GoogleTest)

add_library(ibaudit_test_support STATIC)
ibaudit_add_sources(ibaudit_test_support support)
ibaudit_expose_headers(ibaudit_test_support tests)
target_link_libraries(ibaudit_test_support PUBLIC ibaudit_report GTest::gmock)
target_compile_definitions(ibaudit_test_support PUBLIC IBAUDIT_SANITIZED=$<BOOL:${IBAUDIT_SANITIZE}>)
# Optimising test bodies takes longer than running them.
target_compile_options(ibaudit_test_support PUBLIC -O0)
target_precompile_headers(ibaudit_test_support PRIVATE
  ${ibaudit_common_headers} <gmock/gmock.h> <gtest/gtest.h> <nlohmann/json.hpp>)

# The sanitizers watch the tests' own processes, so their build leaves out the suites that only run
# the program, and gives the other suites that of another build.
set(suites mad fabric formats scheduler audit cabling tools/sim tools/app tools/report)
if(IBAUDIT_SANITIZE)
  set(IBAUDIT_PROGRAM ${PROJECT_SOURCE_DIR}/build/ibaudit CACHE FILEPATH "The ibaudit that tests run")
else()
  set(IBAUDIT_PROGRAM $<TARGET_FILE:ibaudit>)
  list(APPEND suites tools/cli live corpus)
endif()
configure_file(support/paths.cc.in paths.cc.in @ONLY)
file(GENERATE OUTPUT paths.cc INPUT ${CMAKE_CURRENT_BINARY_DIR}/paths.cc.in)
target_sources(ibaudit_test_support PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/paths.cc)

# One program for each suite; the last part of its folder is also its CTest label.
foreach(suite IN LISTS suites)
  cmake_path(GET suite FILENAME name)
  add_executable(${name}_tests)
  ibaudit_add_sources(${name}_tests ${suite})
  target_link_libraries(${name}_tests PRIVATE ibaudit_test_support GTest::gmock_main)
  target_precompile_headers(${name}_tests REUSE_FROM ibaudit_test_support)
  if(name STREQUAL cli)
    target_link_libraries(cli_tests PRIVATE ibaudit_cli)
    add_executable(slurm_reader slurm/main.cc)
    add_dependencies(cli_tests slurm_reader)
  endif()
  if(NOT IBAUDIT_SANITIZE)
    add_dependencies(${name}_tests ibaudit)
  endif()
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${name} TIMEOUT 600
      ENVIRONMENT_MODIFICATION PATH=path_list_append:${PROJECT_SOURCE_DIR}/build-programs)
endforeach()

# The soak runs many seeds, so it is optimised as the product is, unlike the other suites.
add_executable(soak_tests)
ibaudit_add_sources(soak_tests soak)
target_link_libraries(soak_tests PRIVATE ibaudit_app GTest::gtest_main $<LINK_ONLY:ibaudit_test_support>)
target_include_directories(soak_tests PRIVATE ${PROJECT_BINARY_DIR}/include/ibaudit_test_support)
target_precompile_headers(soak_tests REUSE_FROM ibaudit_precompiled)
target_compile_definitions(soak_tests PRIVATE IBAUDIT_SANITIZED=$<BOOL:${IBAUDIT_SANITIZE}>)
gtest_discover_tests(soak_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS soak TIMEOUT 3600)
