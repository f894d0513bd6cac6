find_path(FCCP_INCLUDE_DIR libfccp/csv.h REQUIRED)

add_executable(digits digits.cpp)
target_link_libraries(digits PRIVATE bandit_pca_own)
target_include_directories(digits SYSTEM PRIVATE ${FCCP_INCLUDE_DIR})
target_compile_definitions(digits PRIVATE CSV_IO_NO_THREAD)
# g++ warns inside libfccp, system header or not.
target_compile_options(digits PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-truncation>)

add_executable(quick_start quick_start.cpp)
target_link_libraries(quick_start PRIVATE bandit_pca_own)
