# All that milgrad needs, with no root: conda env create -f environment.yml && conda activate milgrad
name: milgrad
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake
  - ninja
  # The framework
  - openblas
  - fmt
  - libhwy
  - nlohmann_json
  # The readers and the command
  - fast_float
  - glib
  - hdf5
  - libcurl
  - libpng
  - libtiff
  - libutf8proc
  - libvips
  - libzip
  - pugixml
  - zlib
  # The tests
  - catch2
