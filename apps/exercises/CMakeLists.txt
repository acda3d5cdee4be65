# The programs of the course's part two. Each is built only when it is asked for, as by `./run exercise 9`.
function(milgrad_course_program name source)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE milgrad::core)
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
endfunction()

# A program that checks the answers in `folder`, whose files have the given names.
function(milgrad_course_checks name folder)
  set(text "")
  foreach(file ${ARGN})
    string(APPEND text "#include \"${folder}/${file}\"\n#include <milgrad/apps/exercises/checks/${file}>\n")
  endforeach()
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "${text}#include <milgrad/apps/exercises/checks/main.cpp>\n" @ONLY)
  milgrad_course_program(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endfunction()

milgrad_course_program(course part_two.cpp)
milgrad_compile_options(course)

file(GLOB exercises RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/start start/[0-9]*.hpp)
foreach(file ${exercises})
  string(REGEX MATCH "[1-9][0-9]?" number ${file})
  milgrad_course_checks(exercise_${number} ${PROJECT_SOURCE_DIR}/workbook ${file})
  target_compile_options(exercise_${number} PRIVATE -Werror=return-type -Wfatal-errors)
  set_target_properties(exercise_${number} PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # its file may not exist yet
endforeach()
