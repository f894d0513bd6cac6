# A translation unit for each of BANDIT_PCA_SCALARS, so that they compile in parallel.
add_executable(fuzz_load load.cpp)
target_link_libraries(fuzz_load PRIVATE bandit_pca_own -fsanitize=fuzzer)
target_compile_definitions(fuzz_load PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
foreach(scalar ${BANDIT_PCA_SCALARS})
  add_library(fuzz_${scalar} OBJECT targets.cpp)
  target_link_libraries(fuzz_${scalar} PRIVATE bandit_pca_own)
  target_include_directories(fuzz_${scalar} PUBLIC ..)
  target_compile_definitions(fuzz_${scalar} PRIVATE SCALAR=${scalar})
  # Tracing every comparison in Eigen's loops would cost more runs than it guides.
  target_compile_options(fuzz_${scalar} PRIVATE
    -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
  target_link_libraries(fuzz_load PRIVATE fuzz_${scalar})
endforeach()
