// What the checks learn in the one pass over a bag's numbers, besides its summary.
#pragma once

#include <milgrad/datasets/bag.hpp>

namespace milgrad::detail {

struct Scan {
  /// The bag's hash. Bags with few distinct values may be equal by chance.
  std::uint64_t hash = 0;
  bool has_many_distinct_values = false;
  /// Every instance has these features; empty if the instances differ.
  std::vector<float> constant_features;
  /// Most numbers are 0, even before the trailing zeros.
  bool has_many_zeros = false;
  /// The median size of a sample of the numbers other than 0; 0 if there are too few. For images it is
  /// the ninth decile, as more than half may be a faint background.
  float scale = 0;
  /// Each feature's value of the largest size. Images count as one feature. Empty if the bag was not scanned.
  std::vector<float> peaks;
  /// How many instances at the end hold only zeros.
  Index trailing_zeros = 0;
};

/// Also gives the bag its summary. A number that is not finite is an Error.
Scan scan(Bag& bag);

/// Warnings of numbers that would ruin a run.  scans: one for each bag
std::vector<std::string> odd_numbers(const Dataset& data, const std::vector<Scan>& scans);

}  // namespace milgrad::detail
