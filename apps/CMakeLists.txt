milgrad_layer(report study/report)
target_link_libraries(milgrad_report PUBLIC milgrad::readers PRIVATE milgrad::png nlohmann_json::nlohmann_json)
milgrad_umbrella_header(report.hpp apps/study/report/report.hpp apps/study/report/csv_files.hpp apps/study/report/heatmaps.hpp apps/study/report/comparison.hpp)

milgrad_layer(cli cli cli/commands)
target_link_libraries(milgrad_cli PUBLIC milgrad_report PRIVATE nlohmann_json::nlohmann_json milgrad::utf8proc $<BUILD_INTERFACE:CLI11::CLI11>)
milgrad_umbrella_header(cli.hpp apps/cli/run_command.hpp)

foreach(layer report cli)
  add_library(milgrad::${layer} ALIAS milgrad_${layer})
  target_compile_definitions(milgrad_${layer} PRIVATE MILGRAD_VERSION="${PROJECT_VERSION}")
endforeach()

add_executable(milgrad main.cpp)
milgrad_compile_options(milgrad)
target_link_libraries(milgrad PRIVATE milgrad::cli)
set_target_properties(milgrad PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_subdirectory(exercises)
