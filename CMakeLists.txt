cmake_minimum_required(VERSION 3.21)
project(milgrad VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Tensors, autodiff and attention-based multiple instance learning")

# Inside another project, only the core is built by default.
option(MILGRAD_READERS "Build milgrad::readers: tables, folders, HDF5, images and MNIST" ${PROJECT_IS_TOP_LEVEL})
option(MILGRAD_APPS "Build the milgrad command" ${PROJECT_IS_TOP_LEVEL})
option(MILGRAD_TESTS "Build the tests and the examples" OFF)
option(MILGRAD_HDF5 "Read HDF5 files, if libhdf5 is found" ON)
option(MILGRAD_CURL "Download MNIST, if libcurl is found" ON)
option(MILGRAD_FUZZ "Build the libFuzzer targets (Clang)" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/layers.cmake)
include(cmake/core_dependencies.cmake)

milgrad_layer(tensor tensor tensor/io tensor/kernels)
target_link_libraries(milgrad_tensor PUBLIC fmt::fmt PRIVATE milgrad::openblas hwy::hwy Threads::Threads nlohmann_json::nlohmann_json)
# Kernels keep vectors in arrays, which rules out SVE and RVV. The other targets left out add only build time.
set(MILGRAD_HIGHWAY_TARGETS "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128|HWY_SCALAR))")
target_compile_definitions(milgrad_tensor PRIVATE ${MILGRAD_HIGHWAY_TARGETS})
target_compile_options(milgrad_tensor PRIVATE $<$<CONFIG:Sanitized>:-O1>) # unoptimised, the tests' loops take too long
foreach(kernel activations adam thin_product conv_pool_forward conv_pool_backward) # each includes itself
  set_source_files_properties(tensor/kernels/${kernel}.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endforeach()

milgrad_layer(autograd autograd autograd/ops)
target_link_libraries(milgrad_autograd PUBLIC milgrad_tensor)

milgrad_layer(nn nn)
target_link_libraries(milgrad_nn PUBLIC milgrad_autograd)

milgrad_layer(datasets datasets)
target_link_libraries(milgrad_datasets PUBLIC milgrad_tensor)

milgrad_layer(training nn/training)
target_link_libraries(milgrad_training PUBLIC milgrad_nn milgrad_datasets PRIVATE nlohmann_json::nlohmann_json)

add_library(milgrad_core INTERFACE)
add_library(milgrad::milgrad ALIAS milgrad_core)
set_target_properties(milgrad_core PROPERTIES EXPORT_NAME milgrad)
target_link_libraries(milgrad_core INTERFACE milgrad_training)
milgrad_umbrella_header(milgrad.hpp tensor autograd autograd/ops nn datasets nn/training tensor/io/safetensors.hpp)

if(MILGRAD_READERS OR MILGRAD_APPS OR MILGRAD_TESTS)
  include(cmake/reader_dependencies.cmake)
  milgrad_layer(readers datasets/readers)
  add_library(milgrad::readers ALIAS milgrad_readers)
  target_compile_options(milgrad_readers PRIVATE $<$<CONFIG:Release>:-O2>)
  target_link_libraries(milgrad_readers PUBLIC milgrad_core PRIVATE ZLIB::ZLIB milgrad::csv milgrad::stb nlohmann_json::nlohmann_json)
  foreach(option HDF5 CURL)
    string(TOLOWER milgrad::${option} library)
    if(TARGET ${library})
      target_link_libraries(milgrad_readers PRIVATE ${library})
      target_compile_definitions(milgrad_readers PUBLIC MILGRAD_WITH_${option})
    else()
      set(MILGRAD_${option} OFF)
    endif()
  endforeach()
  milgrad_umbrella_header(readers.hpp datasets/readers/read.hpp datasets/readers/mnist.hpp)
endif()

if(MILGRAD_APPS OR MILGRAD_TESTS)
  add_subdirectory(apps)
endif()

if(MILGRAD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(apps/examples)
endif()

if(MILGRAD_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()
