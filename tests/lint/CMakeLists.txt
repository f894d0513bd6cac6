# Each of the library's headers must compile alone, without a warning.
set(root ${PROJECT_SOURCE_DIR}/include)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*.hpp)
add_library(headers_alone OBJECT)
target_link_libraries(headers_alone PRIVATE bandit_pca_own)
target_compile_options(headers_alone PRIVATE -O0 -Werror)
foreach(header ${headers})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/headers_alone/${header}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "#include <${header}>\n")
  target_sources(headers_alone PRIVATE ${source})
endforeach()

# This shows the package test's sources to clang-tidy.
add_library(package_user OBJECT ../package/main.cpp ../package/train.cpp)
target_link_libraries(package_user PRIVATE bandit_pca_own)
