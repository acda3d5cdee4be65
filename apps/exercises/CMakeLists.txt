# The programs of docs/course/. Each is built only when it is asked for, as by `./run exercise N`.
function(milgrad_course_options target)
  milgrad_compile_options(${target})
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PUBLIC milgrad::milgrad)
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF EXCLUDE_FROM_ALL ON)
endfunction()

add_executable(course course.cpp)
milgrad_course_options(course)

add_library(milgrad_exercise_checks STATIC checks.cpp)
milgrad_course_options(milgrad_exercise_checks)

file(GLOB exercises RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} [1-9]_*.cpp)
foreach(source ${exercises})
  string(SUBSTRING ${source} 0 1 number)
  add_executable(exercise_${number} ${source})
  milgrad_course_options(exercise_${number})
  target_link_libraries(exercise_${number} PRIVATE milgrad_exercise_checks)
endforeach()
