find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
include(${PROJECT_SOURCE_DIR}/examples/support/csv/csv.cmake)

add_executable(arena main.cpp scenarios.cpp)
target_link_libraries(arena PRIVATE example_support example_csv CLI11::CLI11 Threads::Threads)
target_include_directories(arena PRIVATE ..)
target_compile_definitions(arena PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(NOT TARGET example_support)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/support support)
endif()
add_executable(arena_eigensolver eigensolver/main.cpp)
target_link_libraries(arena_eigensolver PRIVATE example_support example_csv Threads::Threads)
target_include_directories(arena_eigensolver PRIVATE ..)

add_executable(arena_beams beams/main.cpp)
target_link_libraries(arena_beams PRIVATE example_support example_csv Threads::Threads)
target_include_directories(arena_beams PRIVATE ..)

add_executable(arena_faults faults/main.cpp faults/pca.cpp faults/eigensolver.cpp faults/beamformer.cpp)
target_link_libraries(arena_faults PRIVATE example_support CLI11::CLI11 Threads::Threads)
target_include_directories(arena_faults PRIVATE ..)
