# Also installed, and read by milgradConfig.cmake.
find_package(Threads REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(hwy 1 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

if(NOT TARGET milgrad::openblas)
  find_library(MILGRAD_OPENBLAS_LIBRARY openblas REQUIRED)
  find_path(MILGRAD_OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas REQUIRED)
  add_library(milgrad::openblas UNKNOWN IMPORTED GLOBAL)
  set_target_properties(milgrad::openblas PROPERTIES
    IMPORTED_LOCATION ${MILGRAD_OPENBLAS_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${MILGRAD_OPENBLAS_INCLUDE_DIR})
endif()
