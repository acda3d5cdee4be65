include(Catch)
if(Catch2_VERSION VERSION_LESS 3)
  add_library(catch_main OBJECT main.cpp)
  set_target_properties(catch_main PROPERTIES UNITY_BUILD OFF)
  target_compile_features(catch_main PRIVATE cxx_std_20)
  target_compile_options(catch_main PRIVATE -O0)
  target_link_libraries(catch_main PUBLIC Catch2::Catch2)
else()
  add_library(catch_main INTERFACE)
  target_link_libraries(catch_main INTERFACE Catch2::Catch2WithMain)
endif()

# The executable `name`, from the sources that match the patterns. They all include `header`.
function(milgrad_test_program name header)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  milgrad_compile_options(${name})
  target_compile_options(${name} PRIVATE -O0) # they take longer to optimise than to run
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)
    target_compile_options(${name} PRIVATE -Wno-c2y-extensions) # Catch2's macros use __COUNTER__
  endif()
  target_precompile_headers(${name} PRIVATE ${header})
  target_compile_definitions(${name} PRIVATE MILGRAD_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures" MILGRAD_BINARIES="${PROJECT_BINARY_DIR}")
  target_link_libraries(${name} PRIVATE catch_main nlohmann_json::nlohmann_json)
  catch_discover_tests(${name} PROPERTIES ENVIRONMENT MILGRAD_OFFLINE=1)
endfunction()

milgrad_test_program(milgrad_core_tests catch.hpp tensor/*.cpp autograd/*.cpp nn/*.cpp)
target_link_libraries(milgrad_core_tests PRIVATE milgrad::core)

if(NOT TARGET milgrad)
  return()
endif()

milgrad_test_program(milgrad_tests application.hpp study/*.cpp datasets/*.cpp apps/*.cpp)
target_link_libraries(milgrad_tests PRIVATE milgrad::cli $<TARGET_NAME_IF_EXISTS:milgrad::hdf5>)
add_dependencies(milgrad_tests milgrad milgrad-demo)
target_compile_definitions(milgrad_tests PRIVATE $<$<CONFIG:Sanitized>:MILGRAD_SANITIZED>
  $<$<STREQUAL:${openblas_name},libopenblas.so.0>:MILGRAD_OPENBLAS_BY_NAME>)

add_subdirectory(course)
