#include <milgrad/apps/cli/commands/bench_slides.hpp>

#include <unistd.h>

#include <fstream>

#include <milgrad/tensor/random.hpp>

namespace milgrad::app {

SlideFolder::SlideFolder() {
  constexpr Index bags = 16, tiles = 10'000, width = 1024;
  std::string pattern = std::filesystem::temp_directory_path() / "milgrad-bench-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::system_error(errno, std::generic_category(), pattern);
  path_ = pattern;

  // NumPy's magic, version 1.0, and the length of the text that follows: 118.
  const std::string header =
      std::string("\x93NUMPY\1\0\x76\0", 10) +
      fmt::format("{:117}\n", fmt::format("{{'descr': '<f2', 'fortran_order': False, 'shape': ({}, {}), }}",
                                          tiles, width));
  std::ofstream labels(path_ / "labels.csv");
  labels << "slide_id,label\n";
  std::vector<std::uint64_t> fours(tiles * width / 4);
  for (Index bag = 0; bag < bags; ++bag) {
    labels << fmt::format("s{},{}\n", bag, bag % 2);
    Random random(bag);
    // Any sign and any digits, in size from 1/8 to 2.
    for (std::uint64_t& four : fours) four = (random.bits() & 0x8fff8fff8fff8fff) | 0x3000300030003000;
    std::ofstream file(path_ / fmt::format("s{}.npy", bag), std::ios::binary);
    file << header;
    if (file.write(reinterpret_cast<const char*>(fours.data()), 2 * tiles * width).flush()) continue;
    std::filesystem::remove_all(path_);
    throw std::runtime_error(fmt::format("cannot write the slides to {}", pattern));
  }
}

SlideFolder::~SlideFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace milgrad::app
