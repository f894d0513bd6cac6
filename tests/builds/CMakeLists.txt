# The smoke program has a translation unit for each of BANDIT_PCA_SCALARS, and each of them includes
# every header. The smoke-* presets build it in the ways that users do.
add_executable(smoke main.cpp)
target_link_libraries(smoke PRIVATE bandit_pca_own)
foreach(scalar ${BANDIT_PCA_SCALARS})
  add_library(smoke_${scalar} OBJECT smoke.cpp)
  target_link_libraries(smoke_${scalar} PRIVATE bandit_pca_own)
  target_include_directories(smoke_${scalar} PUBLIC ..)
  target_compile_definitions(smoke_${scalar} PRIVATE SCALAR=${scalar})
  target_compile_options(smoke_${scalar} PRIVATE -Werror -Wno-psabi)
  target_link_libraries(smoke PRIVATE smoke_${scalar})
endforeach()
add_test(NAME smoke COMMAND smoke)
