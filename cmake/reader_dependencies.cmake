# Also installed, and read by milgradConfig.cmake. MILGRAD_HDF5 and MILGRAD_CURL say which optional ones to look for.
find_package(ZLIB REQUIRED)
milgrad_import(csv REQUIRED LIBRARY csv HEADER csv.h)
milgrad_import(utf8proc REQUIRED LIBRARY utf8proc HEADER utf8proc.h)
milgrad_import(stb REQUIRED LIBRARY stb HEADER stb_image.h SUFFIX stb)
if(MILGRAD_HDF5) # not find_package(HDF5), which fails in a project that enables only C++
  milgrad_import(hdf5 LIBRARY hdf5_serial hdf5 HEADER hdf5.h SUFFIX hdf5/serial)
endif()
if(MILGRAD_CURL)
  milgrad_import(curl LIBRARY curl HEADER curl/curl.h)
endif()
