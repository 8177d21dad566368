cmake_minimum_required(VERSION 3.25)
# The defaults are the build that is tested and measured.
set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of the release build")
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each layer as one unit")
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

ibaudit_layer(mad USES PkgConfig::umad)
ibaudit_layer(fabric)
ibaudit_layer(formats USES ibaudit_fabric PkgConfig::archive PkgConfig::zstd)
ibaudit_layer(scheduler USES ibaudit_mad ibaudit_fabric)
ibaudit_layer(audit/core USES ibaudit_fabric)
ibaudit_layer(audit/routing USES ibaudit_fabric hwy::hwy)
ibaudit_layer(audit/checks USES ibaudit_core ibaudit_routing)
ibaudit_layer(audit/change USES ibaudit_core ibaudit_routing)
ibaudit_layer(audit/causes USES ibaudit_change)
ibaudit_layer(audit/trace USES ibaudit_core ibaudit_routing)
ibaudit_layer(cabling USES ibaudit_formats ibaudit_core)
ibaudit_layer(tools/sim USES ibaudit_mad ibaudit_formats)
ibaudit_layer(tools/app USES ibaudit_scheduler ibaudit_checks ibaudit_causes ibaudit_trace
  ibaudit_cabling ibaudit_sim nlohmann_json::nlohmann_json)
ibaudit_layer(tools/report USES ibaudit_app)
ibaudit_layer(tools/cli USES ibaudit_report CLI11::CLI11)
include(cmake/page.cmake)

add_executable(ibaudit tools/cli/main.cc)
target_link_libraries(ibaudit PRIVATE ibaudit_cli)
target_precompile_headers(ibaudit REUSE_FROM ibaudit_precompiled)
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
