# All that milgrad needs on macOS, beside Apple's command line tools, which have zlib and libcurl: brew bundle
brew "cmake"
brew "ninja"

# The framework
brew "openblas"
brew "fmt"
brew "highway"
brew "nlohmann-json"

# The readers and the command
brew "fast_float"
brew "hdf5"
brew "libpng"
brew "libtiff"
brew "libzip"
brew "pugixml"
brew "utf8proc"
brew "vips"

# The tests
brew "catch2"
