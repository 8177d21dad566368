# Adds every .cc file below the folders to `target`, but for programs' main.cc.
# With CMAKE_UNITY_BUILD each folder is compiled as one unit, which is several times faster.
function(ibaudit_add_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cc)
    list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
    target_sources(${target} PRIVATE ${sources})
    # Highway includes a *_simd.cc file once for each instruction set, so it stands alone.
    list(FILTER sources EXCLUDE REGEX "_simd\\.cc$")
    foreach(source IN LISTS sources)
      cmake_path(GET source PARENT_PATH parent)
      string(MAKE_C_IDENTIFIER "${parent}" group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endforeach()
endfunction()

# Makes `#include "<folder>/..."` work for `target` and for what links it, and for nothing else.
# The source root is on no include path, so an include against the layers does not compile.
function(ibaudit_expose_headers target folder)
  set(root ${PROJECT_BINARY_DIR}/include/${target})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
endfunction()

# The library ibaudit_<name>, made from the folder <name>, which may include what it USES.
function(ibaudit_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" USES)
  add_library(ibaudit_${name} STATIC)
  set_target_properties(ibaudit_${name} PROPERTIES LINKER_LANGUAGE CXX)
  ibaudit_add_sources(ibaudit_${name} ${name})
  ibaudit_expose_headers(ibaudit_${name} ${name})
  target_link_libraries(ibaudit_${name} PUBLIC ${layer_USES})
endfunction()
