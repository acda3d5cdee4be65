milgrad_layer(readers datasets/readers datasets/readers/sources datasets/readers/tables datasets/readers/labels datasets/readers/files
  datasets/readers/encoders)
add_library(milgrad::readers ALIAS milgrad_readers)
target_link_libraries(milgrad_readers PUBLIC milgrad_study
  PRIVATE milgrad::png milgrad::jpeg milgrad::tiff milgrad::zlib milgrad::utf8proc nlohmann_json::nlohmann_json
  $<BUILD_INTERFACE:FastFloat::fast_float>)
# Defines MILGRAD_WITH_<option> and links the libraries, if all were found.
function(milgrad_optional_reader option)
  foreach(library ${ARGN})
    if(NOT MILGRAD_${option} OR NOT TARGET ${library})
      set(MILGRAD_${option} OFF PARENT_SCOPE)
      return()
    endif()
  endforeach()
  target_link_libraries(milgrad_readers PRIVATE ${ARGN})
  target_compile_definitions(milgrad_readers PUBLIC MILGRAD_WITH_${option})
endfunction()
milgrad_optional_reader(HDF5 milgrad::hdf5)
milgrad_optional_reader(XLSX milgrad::zip milgrad::pugixml)
milgrad_optional_reader(NIFTI milgrad::nifti2)
milgrad_optional_reader(BMP milgrad::leptonica)
milgrad_optional_reader(CURL milgrad::curl)
milgrad_umbrella_header(readers.hpp datasets/readers/read.hpp datasets/readers/sources/mnist.hpp datasets/readers/encoders/pretrained.hpp)
