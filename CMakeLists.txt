cmake_minimum_required(VERSION 3.25)
# The defaults are the build that is tested and measured.
set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of the release build")
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each folder as one unit")
project(ibaudit VERSION 0.1.0 DESCRIPTION "Route auditor for InfiniBand" LANGUAGES CXX)

option(IBAUDIT_TESTS "Build the tests" OFF)
option(IBAUDIT_BENCHMARKS "Build the benchmarks" OFF)
option(IBAUDIT_SANITIZE "Build with ASan and UBSan, and the fuzz targets; takes Clang" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Designated initialisers leave out the fields whose default is right.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(IBAUDIT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
    -fsanitize-coverage=inline-8bit-counters,pc-table)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

ibaudit_layer(mad USES ibaudit_abseil PkgConfig::umad)
ibaudit_layer(fabric USES ibaudit_abseil TBB::tbb PkgConfig::zstd)
ibaudit_layer(scheduler USES ibaudit_mad ibaudit_fabric)
ibaudit_layer(audit USES ibaudit_fabric hwy::hwy)
ibaudit_layer(tools
  USES ibaudit_scheduler ibaudit_audit CLI11::CLI11 nlohmann_json::nlohmann_json)
include(cmake/page.cmake)

add_executable(ibaudit tools/ibaudit/main.cc)
target_link_libraries(ibaudit PRIVATE ibaudit_tools)
target_compile_definitions(ibaudit PRIVATE IBAUDIT_VERSION="${PROJECT_VERSION}")
ibaudit_use_mimalloc(ibaudit)

include(cmake/install.cmake)

if(IBAUDIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(IBAUDIT_SANITIZE)
  add_subdirectory(tests/fuzz)
endif()
if(IBAUDIT_BENCHMARKS)
  add_subdirectory(bench)
endif()
