find_package(Catch2 REQUIRED)

add_library(test_support OBJECT support/allocations.cpp support/dense.cpp support/main.cpp)
target_link_libraries(test_support PUBLIC bandit_pca_own Catch2::Catch2)
target_include_directories(test_support PUBLIC . ../bench)
target_compile_definitions(test_support PUBLIC
  CATCH_MAJOR=${Catch2_VERSION_MAJOR}
  EIGEN_RUNTIME_NO_MALLOC
  $<$<BOOL:${BANDIT_PCA_TWO_SCALARS}>:TWO_SCALARS_SUFFICE>
  SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(test_support PUBLIC -UNDEBUG)

# One program for each folder of tests. A folder's files are compiled as one unit, so that they
# share Eigen's instantiations, which are most of the build time.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders builds fuzz package support)

# The library's own tests need only Catch2.
find_library(LIBCSV_LIBRARY csv)
find_package(FastFloat QUIET)
if(NOT LIBCSV_LIBRARY OR NOT FastFloat_FOUND)
  message(STATUS "Without libcsv and fast_float, the examples' CSV reader is not tested")
  list(REMOVE_ITEM folders csv)
endif()

foreach(folder ${folders})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE test_support)
  set_target_properties(test_${folder} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_test(NAME ${folder} COMMAND test_${folder} ~[long]~[.])

  # Catch2 3 fails a run that matches no test, so only folders with long tests get one.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
  foreach(source ${sources})
    file(STRINGS ${source} tags REGEX "\\[long\\]")
    if(tags AND NOT TEST ${folder}_long)
      add_test(NAME ${folder}_long COMMAND test_${folder} [long])
      set_tests_properties(${folder}_long PROPERTIES LABELS long COST 100)
    endif()
  endforeach()
endforeach()

if(TARGET test_csv)
  include(${PROJECT_SOURCE_DIR}/examples/support/csv/csv.cmake)
  target_link_libraries(test_csv PRIVATE example_csv)
  # These tests are tables of strings, which take long to optimise and no time to run.
  target_compile_options(test_csv PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)
endif()

if(BANDIT_PCA_BUILD_EXAMPLES)
  add_subdirectory(docs)
endif()

foreach(route find_package fetch_content parent)
  add_test(NAME ${route} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/package/run
    ${route} ${PROJECT_SOURCE_DIR} -G ${CMAKE_GENERATOR}
    -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DEigen3_DIR=${Eigen3_DIR})
  set_tests_properties(${route} PROPERTIES LABELS package)
endforeach()
