# A release build optimises each layer by what it does, since a higher level takes longer to compile.
# The tensor layer, with its kernels, keeps -O3.
function(milgrad_optimise options)
  foreach(layer ${ARGN})
    if(TARGET milgrad_${layer})
      target_compile_options(milgrad_${layer} PRIVATE "$<$<OR:$<CONFIG:Release>,$<CONFIG:>>:${options}>")
    endif()
  endforeach()
endfunction()

# These loop over elements and pixels. At -O2, GCC needs to be asked for vectors.
milgrad_optimise("-O2;-ftree-vectorize" autograd datasets)
# These mostly call the layers below, or a library. With -Og, large tables would be slow to read.
milgrad_optimise(-O1 nn tasks training cohort sources readers)
# This one of the readers loops over pixels.
set_source_files_properties(datasets/readers/files/resizing.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")
# At -Og, GCC takes an empty std::map for unset.
milgrad_optimise("-Og;$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>" study page report cli)
