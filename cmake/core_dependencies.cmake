# Also installed, and read by milgradConfig.cmake.

# The target milgrad::<name>, for a library without a CMake package that can be relied on.
function(milgrad_import name)
  cmake_parse_arguments(ARG "REQUIRED" "HEADER;SUFFIX" "LIBRARY" ${ARGN})
  find_library(MILGRAD_${name}_LIBRARY NAMES ${ARG_LIBRARY})
  find_path(MILGRAD_${name}_INCLUDE_DIR ${ARG_HEADER} PATH_SUFFIXES ${ARG_SUFFIX})
  if(NOT MILGRAD_${name}_LIBRARY OR NOT MILGRAD_${name}_INCLUDE_DIR)
    if(ARG_REQUIRED)
      message(FATAL_ERROR "milgrad needs ${name}: on Debian or Ubuntu, install lib${name}-dev")
    endif()
    message(STATUS "milgrad: building without ${name}")
  elseif(NOT TARGET milgrad::${name})
    add_library(milgrad::${name} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(milgrad::${name} PROPERTIES
      IMPORTED_LOCATION ${MILGRAD_${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${MILGRAD_${name}_INCLUDE_DIR})
  endif()
endfunction()

find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(hwy 1 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
milgrad_import(openblas REQUIRED LIBRARY openblas HEADER openblas_config.h SUFFIX openblas)
