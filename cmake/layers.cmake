# Adds every .cc file below `folder` to `target`, but for programs' main.cc.
# With CMAKE_UNITY_BUILD they are compiled as one unit, which is several times faster from cold.
function(ibaudit_add_sources target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  # Highway includes a *_simd.cc file once for each instruction set, so it stands alone.
  list(FILTER sources INCLUDE REGEX "_simd\\.cc$")
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Makes `#include "<folder>/..."` work for `target` and for what links it, and for nothing else.
# The source root is on no include path, so an include against the layers does not compile.
function(ibaudit_expose_headers target folder)
  set(root ${PROJECT_BINARY_DIR}/include/${target})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
endfunction()

# The libraries' headers take longer to parse than most of our files, so they are precompiled once.
set(ibaudit_common_headers
  <algorithm> <array> <chrono> <filesystem> <functional> <map> <memory> <optional> <ostream> <ranges>
  <set> <sstream> <string> <vector> <absl/container/btree_map.h> <absl/container/btree_set.h>
  <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h> <absl/status/statusor.h>
  <absl/strings/str_cat.h> <absl/strings/str_format.h> <absl/strings/str_join.h>
  <absl/strings/str_split.h> <absl/time/time.h> <tbb/enumerable_thread_specific.h>
  <tbb/parallel_for.h> <tbb/parallel_invoke.h>)
file(CONFIGURE OUTPUT precompiled.cc CONTENT "")
add_library(ibaudit_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cc)
target_link_libraries(ibaudit_precompiled PRIVATE ibaudit_libraries)
target_precompile_headers(ibaudit_precompiled PRIVATE ${ibaudit_common_headers})

# The library ibaudit_<last part of folder>, which may include the layers and libraries that it USES.
function(ibaudit_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" USES)
  cmake_path(GET folder FILENAME name)
  add_library(ibaudit_${name} STATIC)
  ibaudit_add_sources(ibaudit_${name} ${folder})
  ibaudit_expose_headers(ibaudit_${name} ${folder})
  target_link_libraries(ibaudit_${name} PUBLIC ibaudit_libraries ${layer_USES})
  target_precompile_headers(ibaudit_${name} REUSE_FROM ibaudit_precompiled)
endfunction()
