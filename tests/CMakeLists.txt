find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_library(ibaudit_test_support STATIC)
ibaudit_add_sources(ibaudit_test_support support)
ibaudit_expose_headers(ibaudit_test_support tests)
target_link_libraries(ibaudit_test_support PUBLIC ibaudit_tools GTest::gmock rapidcheck)
target_compile_definitions(ibaudit_test_support PUBLIC
  IBAUDIT_BINARY="$<TARGET_FILE:ibaudit>" IBAUDIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  IBAUDIT_SANITIZED=$<BOOL:${IBAUDIT_SANITIZE}>)
# Optimising test bodies takes longer than running them.
target_compile_options(ibaudit_test_support PUBLIC -O0)

# One program for each folder that holds tests; its name is also its CTest label.
file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cc)
list(TRANSFORM test_files REPLACE "/.*" "" OUTPUT_VARIABLE suites)
list(REMOVE_DUPLICATES suites)
foreach(suite IN LISTS suites)
  add_executable(${suite}_tests)
  ibaudit_add_sources(${suite}_tests ${suite})
  target_link_libraries(${suite}_tests PRIVATE ibaudit_test_support GTest::gmock_main)
  add_dependencies(${suite}_tests ibaudit)
  gtest_discover_tests(${suite}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${suite} TIMEOUT 600
      ENVIRONMENT_MODIFICATION PATH=path_list_append:${PROJECT_SOURCE_DIR}/build-programs)
endforeach()
