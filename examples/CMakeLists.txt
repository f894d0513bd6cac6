if(NOT TARGET example_support)
  add_subdirectory(support)
endif()
include(support/csv/csv.cmake)

# add_example(NAME [SOURCES file...] [ARGS argument...] [EXPECT check...])
#
# Builds examples/NAME from NAME.cpp or SOURCES. With EXPECT, the test example_NAME runs it with
# ARGS in an empty folder. support/check.cmake says what a check is.
function(add_example name)
  cmake_parse_arguments(PARSE_ARGV 1 example "" "" "SOURCES;ARGS;EXPECT")
  if(NOT example_SOURCES)
    set(example_SOURCES ${name}.cpp)
  endif()
  add_executable(${name} ${example_SOURCES})
  target_link_libraries(${name} PRIVATE example_support example_csv)
  if(example_EXPECT)
    add_example_test(${name} ${name} ARGS ${example_ARGS} EXPECT ${example_EXPECT})
  endif()
endfunction()

# add_example_test(TEST_NAME EXAMPLE [FAILS] [ARGS argument...] [EXPECT check...])
#
# One more test. With FAILS, the example must end with status 1 and one line on stderr.
function(add_example_test name example)
  cmake_parse_arguments(PARSE_ARGV 2 test "FAILS" "" "ARGS;EXPECT")
  add_test(NAME example_${name} COMMAND ${CMAKE_COMMAND}
    -DPROGRAM=$<TARGET_FILE:${example}> "-DARGS=${test_ARGS}" "-DEXPECT=${test_EXPECT}"
    -DFAILS=${test_FAILS} -DFOLDER=${PROJECT_BINARY_DIR}/examples/runs/${name}
    -P ${PROJECT_SOURCE_DIR}/examples/support/check.cmake)
  set_tests_properties(example_${name} PROPERTIES LABELS examples)
endfunction()

add_example(quick_start EXPECT "learned direction: # of 1|0.999|1.000001")
foreach(name beamforming digits focusing ground_state microscope own_learner phase_retrieval
    portfolio tomography)
  add_example(${name})
endforeach()
include(tests.cmake)
add_subdirectory(compare)
