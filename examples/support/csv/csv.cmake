# The target example_csv. Examples, tests and benchmarks include this file.
include_guard(GLOBAL)

find_path(LIBCSV_INCLUDE_DIR csv.h REQUIRED)
find_library(LIBCSV_LIBRARY csv REQUIRED)
find_package(FastFloat REQUIRED)

add_library(example_csv STATIC ${CMAKE_CURRENT_LIST_DIR}/read.cpp ${CMAKE_CURRENT_LIST_DIR}/write.cpp)
target_include_directories(example_csv PUBLIC ${PROJECT_SOURCE_DIR}/examples)
target_include_directories(example_csv SYSTEM PRIVATE ${LIBCSV_INCLUDE_DIR})
target_link_libraries(example_csv PUBLIC bandit_pca_own
                                  PRIVATE ${LIBCSV_LIBRARY} FastFloat::fast_float)
