cmake_minimum_required(VERSION 3.21)
project(milgrad VERSION 0.2.0 LANGUAGES CXX DESCRIPTION "Tensors, autodiff and attention-based multiple instance learning")

# Inside another project, only milgrad::core and milgrad::milgrad are built by default.
option(MILGRAD_APPS "Build the readers, milgrad::report, milgrad::cli, the demo and the command" ${PROJECT_IS_TOP_LEVEL})
option(MILGRAD_READERS "Build milgrad::readers: tables, folders, HDF5, images and pretrained encoders" ${PROJECT_IS_TOP_LEVEL})
option(MILGRAD_DEMO_ONLY "Of those, build only the demo, which needs no reader" OFF)
option(MILGRAD_TESTS "Build the tests and the examples; without MILGRAD_APPS, the framework's tests alone" OFF)
option(MILGRAD_HDF5 "Read HDF5 files, if libhdf5 is found" ON)
option(MILGRAD_XLSX "Read .xlsx sheets, if pugixml is found" ON)
option(MILGRAD_NIFTI "Read NIfTI volumes, if libnifti2 is found" ON)
option(MILGRAD_CURL "Download MNIST and pretrained encoders, if libcurl is found" ON)
option(MILGRAD_CCACHE "Compile through ccache, if it is found" ${PROJECT_IS_TOP_LEVEL})
option(MILGRAD_FUZZ "Build the libFuzzer targets (Clang)" OFF)

set(milgrad_has_readers OFF)
if((MILGRAD_READERS OR MILGRAD_APPS) AND NOT MILGRAD_DEMO_ONLY)
  set(milgrad_has_readers ON)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

if(NOT DEFINED CMAKE_UNITY_BUILD) # each layer is compiled as one file, so that its headers are read once
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()

if(MILGRAD_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER) # tried once, since it fails where its folder cannot be written
  file(WRITE ${PROJECT_BINARY_DIR}/CMakeFiles/empty.cpp "")
  execute_process(COMMAND ccache ${CMAKE_CXX_COMPILER} -c empty.cpp WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/CMakeFiles
    RESULT_VARIABLE ccache_status OUTPUT_QUIET ERROR_QUIET)
  if(ccache_status EQUAL 0)
    set(CMAKE_CXX_COMPILER_LAUNCHER ccache)
  endif()
endif()

include(GNUInstallDirs)
include(cmake/layers.cmake)
include(cmake/dependencies.cmake)

include(cmake/tensor.cmake)

milgrad_layer(autograd autograd autograd/ops)
target_link_libraries(milgrad_autograd PUBLIC milgrad_tensor)

milgrad_layer(nn nn nn/encoders nn/mil)
target_link_libraries(milgrad_nn PUBLIC milgrad_autograd)

milgrad_layer(datasets datasets)
target_link_libraries(milgrad_datasets PUBLIC milgrad_tensor)

milgrad_layer(tasks nn/tasks)
target_link_libraries(milgrad_tasks PUBLIC milgrad_nn milgrad_datasets)

milgrad_layer(training nn/training)
target_link_libraries(milgrad_training PUBLIC milgrad_tasks)

# The framework. A program that links it gets its header precompiled.
add_library(milgrad_core INTERFACE)
add_library(milgrad::core ALIAS milgrad_core)
set_target_properties(milgrad_core PROPERTIES EXPORT_NAME core)
target_link_libraries(milgrad_core INTERFACE milgrad_training)
target_precompile_headers(milgrad_core INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:<milgrad/core.hpp$<ANGLE-R>>")
set(core_headers tensor autograd autograd/ops nn nn/encoders nn/mil datasets nn/tasks nn/training/fit.hpp nn/training/shortcuts.hpp
  nn/training/scaling.hpp tensor/io)
milgrad_umbrella_header(core.hpp ${core_headers})

# The study application, up to where files of users' bags are read.
milgrad_layer(cohort datasets/readers/cohort)
target_link_libraries(milgrad_cohort PUBLIC milgrad_tasks)

milgrad_layer(study apps/study apps/study/runs)
target_link_libraries(milgrad_study PUBLIC milgrad_training milgrad_cohort PRIVATE nlohmann_json::nlohmann_json)
add_library(milgrad::milgrad ALIAS milgrad_study)
set_target_properties(milgrad_study PROPERTIES EXPORT_NAME milgrad)
milgrad_umbrella_header(milgrad.hpp ${core_headers} datasets/readers/cohort apps/study)

if(MILGRAD_READERS OR MILGRAD_APPS)
  include(cmake/sources.cmake)
endif()
if(milgrad_has_readers)
  include(cmake/readers.cmake)
endif()

if(MILGRAD_TESTS)
  enable_testing()
endif()

if(MILGRAD_APPS)
  add_subdirectory(apps)
endif()

include(cmake/build_time.cmake)

if(MILGRAD_TESTS)
  add_subdirectory(tests)
  if(TARGET milgrad)
    add_subdirectory(apps/examples)
  endif()
endif()

if(MILGRAD_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()
