# The extension bandit_pca._core. pip runs this through pyproject.toml; the library never does.
cmake_minimum_required(VERSION 3.21)
project(bandit_pca_python LANGUAGES CXX)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
add_subdirectory(.. library)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The slowest to compile come first. Without NOMINSIZE the learners would be built with -Os.
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS
  src/pca.cpp
  src/blind_beamformer.cpp
  src/bandit_eigensolver.cpp
  src/full_information.cpp
  src/bandit_pca.cpp
  src/log_det_omd.cpp
  src/access.cpp
  src/module.cpp)
target_link_libraries(_core PRIVATE bandit_pca::bandit_pca)
# The library's headers have warnings and lint of their own.
target_include_directories(_core SYSTEM PRIVATE ../include)
target_compile_options(_core PRIVATE
  $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-Wall -Wextra -Wpedantic -Wshadow>)

nanobind_add_stub(stub MODULE _core OUTPUT _core.pyi
                  PYTHON_PATH $<TARGET_FILE_DIR:_core> DEPENDS _core)

install(TARGETS _core LIBRARY DESTINATION bandit_pca)
install(FILES ${PROJECT_BINARY_DIR}/_core.pyi DESTINATION bandit_pca)
