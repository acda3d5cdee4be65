# Also installed, and read by milgradConfig.cmake. MILGRAD_HDF5 and its like say which optional ones to look for.
milgrad_import(zip REQUIRED LIBRARY zip HEADER zip.h)
if(MILGRAD_HDF5) # not find_package(HDF5), which fails in a project that enables only C++
  milgrad_import(hdf5 LIBRARY hdf5_serial hdf5 HEADER hdf5.h SUFFIX hdf5/serial)
endif()
if(MILGRAD_XLSX)
  milgrad_import(pugixml LIBRARY pugixml HEADER pugixml.hpp)
endif()
if(MILGRAD_NIFTI)
  milgrad_import(nifti2 LIBRARY nifti2 HEADER nifti2_io.h SUFFIX nifti)
endif()
