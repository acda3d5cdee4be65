milgrad_layer(tensor tensor tensor/io tensor/runtime tensor/kernels)
target_link_libraries(milgrad_tensor PUBLIC fmt::fmt PRIVATE milgrad::openblas hwy::hwy Threads::Threads nlohmann_json::nlohmann_json)
# Kernels keep vectors in arrays, which rules out SVE and RVV. The other targets left out add only build time.
set(MILGRAD_HIGHWAY_TARGETS "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128|HWY_SCALAR))")
target_compile_definitions(milgrad_tensor PRIVATE ${MILGRAD_HIGHWAY_TARGETS})
target_compile_options(milgrad_tensor PRIVATE $<$<CONFIG:Sanitized>:-O1>) # unoptimised, the tests' loops take too long
foreach(kernel activations adam thin_product conv_pool_forward conv_pool_backward) # each includes itself
  set_source_files_properties(tensor/kernels/${kernel}.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endforeach()
