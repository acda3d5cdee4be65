cmake_minimum_required(VERSION 3.21)
project(my_project LANGUAGES CXX)

if(MILGRAD_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(milgrad GIT_REPOSITORY ${MILGRAD_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(milgrad)
else()
  find_package(milgrad REQUIRED COMPONENTS readers)
endif()

add_executable(my_program main.cpp)
target_link_libraries(my_program PRIVATE milgrad::milgrad)
