# The target example_csv. Examples, tests and benchmarks include this file.
include_guard(GLOBAL)

find_path(LIBCSV_INCLUDE_DIR csv.h REQUIRED)
find_library(LIBCSV_LIBRARY csv REQUIRED)
find_package(FastFloat REQUIRED)

set(csv_sources body.cpp cells.cpp columns.cpp head.cpp layout.cpp read.cpp write.cpp)
list(TRANSFORM csv_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
add_library(example_csv STATIC ${csv_sources})
set_target_properties(example_csv PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(example_csv PUBLIC ${PROJECT_SOURCE_DIR}/examples)
target_include_directories(example_csv SYSTEM PRIVATE ${LIBCSV_INCLUDE_DIR})
target_link_libraries(example_csv PUBLIC bandit_pca_own
                                  PRIVATE ${LIBCSV_LIBRARY} FastFloat::fast_float)
