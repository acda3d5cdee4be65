cmake_minimum_required(VERSION 3.21)
project(my_project LANGUAGES CXX)

if(MILGRAD_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(milgrad GIT_REPOSITORY ${MILGRAD_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(milgrad)
else()
  find_package(milgrad REQUIRED COMPONENTS cli)
endif()

add_executable(my_program main.cpp)
target_link_libraries(my_program PRIVATE milgrad::milgrad)

if(TARGET milgrad::cli)
  add_executable(own_model own_model.cpp) # from apps/examples
  target_link_libraries(own_model PRIVATE milgrad::cli)
endif()
