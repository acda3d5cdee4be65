// The one pass over all the numbers, and what it may show.
#pragma once

#include <milgrad/datasets/bag.hpp>

namespace milgrad::detail {

/// FNV-1a. It is stored with a run, so it must not change.
struct Hash {
  std::uint64_t value = 0xcbf29ce484222325;
  void add(std::uint64_t word) { value = (value ^ word) * 0x100000001b3; }
  void add(const std::string& text) {
    for (const unsigned char letter : text) add(letter);
    add(text.size());
  }
};

struct Scan {
  /// Of all the numbers, and of the first instance's.
  std::uint64_t hash = 0, first_instance = 0;
  /// Bags with few different values may be equal by chance.
  bool has_telling_values = false;
  bool instances_differ = false;
  /// Most numbers are 0, even before the trailing zeros.
  bool has_many_zeros = false;
  /// The median size of a sample of the numbers other than 0; 0 if there are too few.
  float scale = 0;
  /// Each feature's value of the largest size. Images count as one feature. Empty if the bag was not scanned.
  std::vector<float> peaks;
  /// How many instances at the end hold only zeros.
  Index trailing_zeros = 0;
};

/// An Error if a number is not finite.
Scan scan(const Bag& bag);

/// Warnings of numbers that would ruin a run.  scans: one for each bag
std::vector<std::string> odd_numbers(const Dataset& data, const std::vector<Scan>& scans);

}  // namespace milgrad::detail
