find_package(PkgConfig REQUIRED)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive zlib)
pkg_check_modules(umad REQUIRED IMPORTED_TARGET libibumad)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(hwy REQUIRED)
find_package(mimalloc REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)

# What every layer may use.
add_library(ibaudit_libraries INTERFACE)
target_link_libraries(ibaudit_libraries INTERFACE
  absl::btree absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::function_ref
  absl::inlined_vector absl::span absl::status absl::statusor absl::str_format absl::strings
  absl::time TBB::tbb)

# Replaces malloc in a program, unless the sanitizers do.
function(ibaudit_use_mimalloc target)
  if(NOT IBAUDIT_SANITIZE)
    target_link_libraries(${target} PRIVATE -Wl,--no-as-needed mimalloc -Wl,--as-needed)
  endif()
endfunction()
