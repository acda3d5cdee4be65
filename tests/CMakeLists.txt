find_package(Catch2 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS tensor/*.cpp autograd/*.cpp nn/*.cpp datasets/*.cpp apps/*.cpp)
add_executable(milgrad_tests ${sources})
milgrad_compile_options(milgrad_tests)
target_compile_options(milgrad_tests PRIVATE -O0) # they take longer to optimise than to run
target_precompile_headers(milgrad_tests PRIVATE catch.hpp)
target_compile_definitions(milgrad_tests PRIVATE MILGRAD_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures"
  MILGRAD_BINARIES="${PROJECT_BINARY_DIR}")
target_link_libraries(milgrad_tests PRIVATE milgrad::cli nlohmann_json::nlohmann_json)
add_dependencies(milgrad_tests milgrad)
if(Catch2_VERSION VERSION_LESS 3)
  target_sources(milgrad_tests PRIVATE main.cpp)
  set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(milgrad_tests PRIVATE Catch2::Catch2)
else()
  target_link_libraries(milgrad_tests PRIVATE Catch2::Catch2WithMain)
endif()

include(Catch)
catch_discover_tests(milgrad_tests PROPERTIES ENVIRONMENT MILGRAD_OFFLINE=1)

add_subdirectory(course)
