# Part one is compiled by the course's own script, as it is for a reader, and so without this build's flags.
foreach(name part_one part_one_wrong_answers part_one_numbers)
  add_test(NAME course_${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test ${name})
  set_tests_properties(course_${name} PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endforeach()
