find_package(CLI11 REQUIRED)

# All but main, so that the tests can link it. None of it is hot, and -O1 builds far sooner.
file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp cli/commands/*.cpp report/*.cpp)
add_library(milgrad_app STATIC ${sources})
milgrad_compile_options(milgrad_app)
target_compile_options(milgrad_app PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(milgrad_app PRIVATE MILGRAD_VERSION="${PROJECT_VERSION}")
target_link_libraries(milgrad_app PUBLIC milgrad::readers nlohmann_json::nlohmann_json PRIVATE CLI11::CLI11 milgrad::stb)
set_source_files_properties(cli/command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)

add_executable(milgrad main.cpp)
milgrad_compile_options(milgrad)
target_link_libraries(milgrad PRIVATE milgrad_app)
set_target_properties(milgrad PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_subdirectory(exercises)
