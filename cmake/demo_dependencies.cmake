# Also installed, and read by milgradConfig.cmake.
milgrad_import(zlib REQUIRED LIBRARY z HEADER zlib.h)
milgrad_import(utf8proc REQUIRED LIBRARY utf8proc HEADER utf8proc.h)
milgrad_import(png REQUIRED LIBRARY png png16 HEADER png.h)
if(MILGRAD_CURL)
  milgrad_import(curl LIBRARY curl HEADER curl/curl.h)
endif()
