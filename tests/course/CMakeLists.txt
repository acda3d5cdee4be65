# Part one is compiled by the course's own script, as it is for a reader, and so without this build's flags.
foreach(name part_one part_one_wrong_answers part_one_numbers)
  add_test(NAME course_${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test ${name})
  set_tests_properties(course_${name} PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endforeach()
if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitized) # the sanitizers would not reach it
  add_test(NAME course_real_images COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test real_images)
  set_tests_properties(course_real_images PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER} COST 20)
endif()
set_tests_properties(course_part_one PROPERTIES COST 40) # it takes longest, so it starts first

# Part two is built here, with this build's flags: once as it is given, and once solved, with the wrong answers planted.
file(GLOB exercises RELATIVE ${PROJECT_SOURCE_DIR}/apps/exercises/start ${PROJECT_SOURCE_DIR}/apps/exercises/start/[0-9]*.hpp)
milgrad_course_checks(course_unsolved ${PROJECT_SOURCE_DIR}/apps/exercises/start ${exercises})
set_target_properties(course_unsolved PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # it uses none of its arguments
milgrad_course_checks(course_solved ${CMAKE_CURRENT_BINARY_DIR} ${exercises})
milgrad_compile_options(course_solved)
target_compile_options(course_solved PRIVATE -Wno-unused -Wno-unused-parameter -Wno-unused-but-set-variable)
foreach(file ${exercises})
  set(inputs ${CMAKE_CURRENT_SOURCE_DIR}/plant.awk ${CMAKE_CURRENT_SOURCE_DIR}/part_two.txt ${PROJECT_SOURCE_DIR}/apps/exercises/solutions/${file})
  add_custom_command(OUTPUT ${file} COMMAND awk -f ${inputs} > ${file} DEPENDS ${inputs} VERBATIM)
  target_sources(course_solved PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${file})
endforeach()
add_dependencies(milgrad_tests course course_unsolved course_solved)

add_test(NAME course_part_two COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test part_two $<TARGET_FILE:course_unsolved> $<TARGET_FILE:course_solved>)
add_test(NAME course_part_two_numbers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test part_two_numbers $<TARGET_FILE:course>)
add_test(NAME course_reading_list COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test reading_list)
add_test(NAME course_chapters COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test chapters)
