# A user's project, which `run` builds. It asks for no C++ standard and no Eigen: the target must.
cmake_minimum_required(VERSION 3.21)
project(user LANGUAGES CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(bandit_pca GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(bandit_pca)
  get_directory_property(folders DIRECTORY ${bandit_pca_SOURCE_DIR} SUBDIRECTORIES)
  get_directory_property(targets DIRECTORY ${bandit_pca_SOURCE_DIR} BUILDSYSTEM_TARGETS)
  if(folders OR NOT targets STREQUAL "bandit_pca")
    message(FATAL_ERROR "A subproject must add only its library, but added: ${targets} ${folders}")
  endif()
else()
  find_package(bandit_pca 0.1 REQUIRED)
endif()

add_executable(user main.cpp train.cpp)
target_link_libraries(user PRIVATE bandit_pca::bandit_pca)
