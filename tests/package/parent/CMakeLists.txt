# A project that keeps its own target for Eigen's headers, and installs a program.
cmake_minimum_required(VERSION 3.21)
project(parent LANGUAGES CXX)

find_path(EIGEN_HEADERS Eigen/Core HINTS ${Eigen3_DIR}/../../../include PATH_SUFFIXES eigen3 REQUIRED)
add_library(own_eigen INTERFACE)
target_include_directories(own_eigen SYSTEM INTERFACE ${EIGEN_HEADERS})
target_compile_definitions(own_eigen INTERFACE OWN_EIGEN=0)
add_library(Eigen3::Eigen ALIAS own_eigen)

if(LIBRARY)
  add_subdirectory(${LIBRARY} bandit_pca)
else()
  find_package(bandit_pca 0.3 REQUIRED)
endif()

# It compiles only if the library's target brings this project's Eigen.
file(CONFIGURE OUTPUT main.cpp CONTENT
  "#include <bandit_pca/core/types.hpp>\nint main() { return OWN_EIGEN; }\n")
add_executable(parent ${PROJECT_BINARY_DIR}/main.cpp)
target_link_libraries(parent PRIVATE bandit_pca::bandit_pca)
install(TARGETS parent)
