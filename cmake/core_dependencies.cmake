# Also installed, and read by milgradConfig.cmake. What is needed and not found is listed in MILGRAD_MISSING.
set(MILGRAD_MISSING "")

# A conda environment's compiler has its own C library, so it must get no library from the system.
string(FIND "${CMAKE_CXX_COMPILER}" "$ENV{CONDA_PREFIX}/" milgrad_place)
if(NOT "$ENV{CONDA_PREFIX}" STREQUAL "" AND milgrad_place EQUAL 0)
  set(MILGRAD_SEARCH HINTS $ENV{CONDA_PREFIX} NO_SYSTEM_ENVIRONMENT_PATH NO_CMAKE_SYSTEM_PATH)
endif()

macro(milgrad_find name)
  find_package(${name} ${ARGN} CONFIG QUIET ${MILGRAD_SEARCH})
  if(NOT ${name}_FOUND)
    list(APPEND MILGRAD_MISSING ${name})
  endif()
endmacro()

# The target milgrad::<name>, for a library without a CMake package that can be relied on.
function(milgrad_import name)
  cmake_parse_arguments(ARG "REQUIRED" "HEADER;SUFFIX" "LIBRARY" ${ARGN})
  set(CMAKE_FIND_FRAMEWORK NEVER) # some frameworks of macOS bring an old png.h
  set(search ${MILGRAD_SEARCH})
  if(NOT search) # Homebrew leaves OpenBLAS in a folder of its own
    set(search PATHS $ENV{HOMEBREW_PREFIX}/opt/${name} /opt/homebrew/opt/${name} /usr/local/opt/${name})
  endif()
  find_library(MILGRAD_${name}_LIBRARY NAMES ${ARG_LIBRARY} PATH_SUFFIXES lib ${search})
  find_path(MILGRAD_${name}_INCLUDE_DIR ${ARG_HEADER} PATH_SUFFIXES ${ARG_SUFFIX} include/${ARG_SUFFIX} include ${search})
  if(NOT MILGRAD_${name}_LIBRARY OR NOT MILGRAD_${name}_INCLUDE_DIR)
    if(ARG_REQUIRED)
      set(MILGRAD_MISSING ${MILGRAD_MISSING} ${name} PARENT_SCOPE)
    else()
      message(STATUS "milgrad: building without ${name}")
    endif()
  elseif(NOT TARGET milgrad::${name})
    add_library(milgrad::${name} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(milgrad::${name} PROPERTIES
      IMPORTED_LOCATION ${MILGRAD_${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${MILGRAD_${name}_INCLUDE_DIR})
  endif()
endfunction()

function(milgrad_stop_if_missing)
  if(MILGRAD_MISSING)
    list(JOIN MILGRAD_MISSING ", " names)
    message(FATAL_ERROR "milgrad did not find: ${names}. Its docs/install.md names the packages for each system.")
  endif()
endfunction()

find_package(Threads REQUIRED)
milgrad_find(fmt 8)
milgrad_find(hwy 1)
milgrad_find(nlohmann_json 3)
milgrad_import(openblas REQUIRED LIBRARY openblas HEADER openblas_config.h SUFFIX openblas)
