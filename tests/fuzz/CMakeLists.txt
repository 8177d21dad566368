add_executable(ibaudit_fuzz targets.cc)
ibaudit_expose_headers(ibaudit_fuzz tests)
target_link_libraries(ibaudit_fuzz PRIVATE ibaudit_report -fsanitize=fuzzer)
set_target_properties(ibaudit_fuzz PROPERTIES UNITY_BUILD OFF)
