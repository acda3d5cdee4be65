# Text, gzip, downloads and MNIST: what the demo needs of the readers.
milgrad_layer(sources datasets/readers/sources)
target_link_libraries(milgrad_sources PUBLIC milgrad_cohort PRIVATE milgrad::zlib milgrad::utf8proc)
if(MILGRAD_CURL AND TARGET milgrad::curl)
  target_link_libraries(milgrad_sources PRIVATE milgrad::curl)
  target_compile_definitions(milgrad_sources PUBLIC MILGRAD_WITH_CURL)
else()
  set(MILGRAD_CURL OFF)
endif()
