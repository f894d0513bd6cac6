find_package(benchmark REQUIRED)
find_package(ZLIB REQUIRED)

# g++ 12 warns about its own AVX-512 intrinsics.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(bench_${name} ${source})
  target_include_directories(bench_${name} PRIVATE .)
  target_compile_definitions(bench_${name} PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(bench_${name} PRIVATE bandit_pca_own benchmark::benchmark_main ZLIB::ZLIB)
endforeach()

include(${PROJECT_SOURCE_DIR}/examples/support/csv/csv.cmake)
find_package(FastFloat REQUIRED)
target_link_libraries(bench_csv PRIVATE example_csv ${LIBCSV_LIBRARY} FastFloat::fast_float)
target_include_directories(bench_csv SYSTEM PRIVATE ${LIBCSV_INCLUDE_DIR})

# streaming_pca_sklearn.py loads this.
add_library(streaming_pca MODULE python/streaming_pca.cpp)
target_link_libraries(streaming_pca PRIVATE bandit_pca_own)

# compile_time/run compiles these itself. This shows them to clang-tidy.
add_library(compile_time OBJECT EXCLUDE_FROM_ALL compile_time/bandit_pca.cpp compile_time/eigen.cpp)
target_link_libraries(compile_time PRIVATE bandit_pca_own)

add_subdirectory(arena)
add_subdirectory(survey)
add_subdirectory(claims)
