milgrad_layer(tensor tensor tensor/io tensor/runtime tensor/kernels)
target_link_libraries(milgrad_tensor PUBLIC fmt::fmt PRIVATE ${CMAKE_DL_LIBS} hwy::hwy Threads::Threads nlohmann_json::nlohmann_json)
# tensor/runtime/openblas.cpp loads OpenBLAS itself: by its soname, or by its path if the loader would not find it.
get_filename_component(openblas_folder ${MILGRAD_openblas_LIBRARY} DIRECTORY)
set(openblas_name ${MILGRAD_openblas_LIBRARY})
if(openblas_folder MATCHES "^/(usr/)?lib" AND openblas_folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES AND EXISTS ${openblas_folder}/libopenblas.so.0)
  set(openblas_name libopenblas.so.0)
elseif(openblas_name MATCHES "\\.a$")
  message(FATAL_ERROR "milgrad needs OpenBLAS as a shared library, not ${openblas_name}")
endif()
target_compile_definitions(milgrad_tensor PRIVATE MILGRAD_OPENBLAS="${openblas_name}")
target_include_directories(milgrad_tensor SYSTEM PRIVATE ${MILGRAD_openblas_INCLUDE_DIR})
# Kernels keep vectors in arrays, which rules out SVE and RVV. The other targets left out add only build time.
set(MILGRAD_HIGHWAY_TARGETS "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128|HWY_SCALAR))")
target_compile_definitions(milgrad_tensor PRIVATE ${MILGRAD_HIGHWAY_TARGETS})
target_compile_options(milgrad_tensor PRIVATE $<$<CONFIG:Sanitized>:-O1>) # unoptimised, the tests' loops take too long
# Each includes itself once for each instruction set, so CMake cannot join it to other files.
set_source_files_properties(tensor/kernels/highway.cpp tensor/kernels/activations.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# With the sanitizers' checks in each of its inlined steps, this one takes minutes to optimise.
set_source_files_properties(tensor/kernels/activations.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Sanitized>:-O0>)
