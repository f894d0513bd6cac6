cmake_minimum_required(VERSION 3.21)
project(bandit_pca VERSION 0.4.0 LANGUAGES CXX
        DESCRIPTION "Bandit PCA and online PCA, header-only, on Eigen")

# Installing needs only Eigen, so the tests are on by default only where they can be built.
set(tests_by_default OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED BANDIT_PCA_BUILD_TESTS)
  find_package(Catch2 QUIET)
  set(tests_by_default ${Catch2_FOUND})
endif()
option(BANDIT_PCA_BUILD_TESTS "Build the tests (needs Catch2)" ${tests_by_default})
option(BANDIT_PCA_BUILD_EXAMPLES "Build the examples (needs CLI11, libcsv and fast_float)" OFF)
option(BANDIT_PCA_BUILD_BENCH "Build the benchmarks (needs Google Benchmark and more)" OFF)
option(BANDIT_PCA_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})

# No version is asked for, because Eigen 5 rejects a request for 3.4. core/types.hpp checks it.
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 REQUIRED NO_MODULE)
endif()

include(GNUInstallDirs)
add_library(bandit_pca INTERFACE)
add_library(bandit_pca::bandit_pca ALIAS bandit_pca)
target_compile_features(bandit_pca INTERFACE cxx_std_20)
# A parent's own Eigen target cannot be exported, so the installed package adds the link itself.
target_link_libraries(bandit_pca INTERFACE $<BUILD_INTERFACE:Eigen3::Eigen>)
target_include_directories(bandit_pca INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

if(BANDIT_PCA_INSTALL)
  include(CMakePackageConfigHelpers)
  set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/bandit_pca)
  file(CONFIGURE OUTPUT bandit_pcaConfig.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
if(NOT TARGET Eigen3::Eigen)
  find_dependency(Eigen3 NO_MODULE)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/bandit_pcaTargets.cmake")
set_property(TARGET bandit_pca::bandit_pca PROPERTY INTERFACE_LINK_LIBRARIES Eigen3::Eigen)
]])
  write_basic_package_version_file(bandit_pcaConfigVersion.cmake
    COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
  install(DIRECTORY include/ TYPE INCLUDE)
  install(TARGETS bandit_pca EXPORT bandit_pcaTargets)
  install(EXPORT bandit_pcaTargets NAMESPACE bandit_pca:: DESTINATION ${package_dir})
  install(FILES ${PROJECT_BINARY_DIR}/bandit_pcaConfig.cmake
                ${PROJECT_BINARY_DIR}/bandit_pcaConfigVersion.cmake DESTINATION ${package_dir})
endif()

# The folders of this project's own programs. The presets name more in BANDIT_PCA_CHECKS.
set(folders "${BANDIT_PCA_CHECKS}")
list(TRANSFORM folders PREPEND tests/)
if(BANDIT_PCA_BUILD_TESTS)
  list(APPEND folders tests)
endif()
if(BANDIT_PCA_BUILD_EXAMPLES)
  list(APPEND folders examples)
endif()
if(BANDIT_PCA_BUILD_BENCH)
  list(APPEND folders bench)
endif()

if(folders)
  # What those programs are built with. Users' programs never see it.
  add_library(bandit_pca_own INTERFACE)
  target_link_libraries(bandit_pca_own INTERFACE bandit_pca)
  target_compile_options(bandit_pca_own INTERFACE
    $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-Wall -Wextra -Wpedantic -Wshadow>)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
  enable_testing()
  foreach(folder ${folders})
    add_subdirectory(${folder})
  endforeach()
endif()
