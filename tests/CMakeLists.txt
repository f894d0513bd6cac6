find_package(Catch2 REQUIRED)

add_library(test_support OBJECT support/allocations.cpp support/dense.cpp support/main.cpp)
target_link_libraries(test_support PUBLIC bandit_pca_own Catch2::Catch2)
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC
  CATCH_MAJOR=${Catch2_VERSION_MAJOR}
  EIGEN_RUNTIME_NO_MALLOC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(test_support PUBLIC -UNDEBUG)

# One program for each folder of include/bandit_pca. A folder's files are compiled as one unit, so
# that they share Eigen's instantiations, which are most of the build time.
foreach(folder core spectral weights sampling bandit full_information baselines simulation)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(test_${folder} ${sources})
    target_link_libraries(test_${folder} PRIVATE test_support)
    set_target_properties(test_${folder} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    add_test(NAME ${folder} COMMAND test_${folder} ~[long])
    add_test(NAME ${folder}_long COMMAND test_${folder} [long])
    set_tests_properties(${folder}_long PROPERTIES
      LABELS long SKIP_REGULAR_EXPRESSION "No test cases matched")
  endif()
endforeach()
