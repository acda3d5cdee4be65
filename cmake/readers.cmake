milgrad_layer(readers datasets/readers datasets/readers/tables datasets/readers/labels datasets/readers/files
  datasets/readers/encoders)
add_library(milgrad::readers ALIAS milgrad_readers)
target_link_libraries(milgrad_readers PUBLIC milgrad_study milgrad_sources
  PRIVATE milgrad::zip milgrad::zlib milgrad::utf8proc ${CMAKE_DL_LIBS} nlohmann_json::nlohmann_json
  $<BUILD_INTERFACE:FastFloat::fast_float>)

# libvips is opened at the first image, so only its headers and its place are needed here.
milgrad_import(vips REQUIRED LIBRARY vips HEADER vips/vips.h)
milgrad_import(glib REQUIRED LIBRARY glib-2.0 HEADER glib.h SUFFIX glib-2.0)
milgrad_import(tiff REQUIRED LIBRARY tiff HEADER tiffio.h)
milgrad_stop_if_missing()
cmake_path(GET MILGRAD_glib_LIBRARY PARENT_PATH glib_folder)
cmake_path(REPLACE_FILENAME MILGRAD_vips_LIBRARY $<IF:$<PLATFORM_ID:Darwin>,libvips.42.dylib,libvips.so.42> OUTPUT_VARIABLE vips_library)
target_include_directories(milgrad_readers SYSTEM PRIVATE
  ${MILGRAD_vips_INCLUDE_DIR} ${MILGRAD_tiff_INCLUDE_DIR} ${MILGRAD_glib_INCLUDE_DIR} ${glib_folder}/glib-2.0/include)
target_compile_definitions(milgrad_readers PRIVATE MILGRAD_VIPS_LIBRARY="${vips_library}")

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
milgrad_optional_reader(XLSX milgrad::pugixml)
milgrad_optional_reader(NIFTI milgrad::nifti2)
milgrad_umbrella_header(readers.hpp datasets/readers/read.hpp datasets/readers/sources/mnist.hpp datasets/readers/encoders/pretrained.hpp)
