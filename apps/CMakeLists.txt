# The page, the demo and the command line, which need no reader of users' files.
milgrad_layer(page study/report study/demo cli)
target_link_libraries(milgrad_page PUBLIC milgrad_study milgrad_sources PRIVATE milgrad::png milgrad::utf8proc nlohmann_json::nlohmann_json)
target_compile_definitions(milgrad_page PRIVATE MILGRAD_VERSION="${PROJECT_VERSION}")

function(milgrad_program name source library)
  add_executable(${name} ${source})
  milgrad_compile_options(${name})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${library})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()
milgrad_program(milgrad-demo demo_main.cpp milgrad_page)

add_subdirectory(exercises)

if(MILGRAD_TESTS)
  milgrad_program(coverage peers/coverage.cpp milgrad::milgrad)
  add_test(NAME example_coverage COMMAND coverage 1)
  set_tests_properties(example_coverage PROPERTIES PASS_REGULAR_EXPRESSION "200 . 0\\.[78]")
endif()

if(NOT TARGET milgrad_readers)
  return()
endif()

milgrad_layer(report study/files)
target_link_libraries(milgrad_report PUBLIC milgrad_page milgrad::readers PRIVATE nlohmann_json::nlohmann_json)
add_library(milgrad::report ALIAS milgrad_report)
milgrad_umbrella_header(report.hpp apps/study/report/outputs.hpp apps/study/report/csv_files.hpp apps/study/report/heatmaps.hpp
  apps/study/files/comparison.hpp apps/study/files/extractor.hpp)

milgrad_layer(cli cli/commands bench)
target_link_libraries(milgrad_cli PUBLIC milgrad_report PRIVATE nlohmann_json::nlohmann_json)
add_library(milgrad::cli ALIAS milgrad_cli)
milgrad_umbrella_header(cli.hpp apps/cli/run_command.hpp)
milgrad_program(milgrad main.cpp milgrad::cli)
