// What a model knows of the bags that it was trained on, so that it can tell a test on those same bags, and
// inputs unlike them.
#pragma once

#include <milgrad/datasets/bag.hpp>

namespace milgrad {

/// It holds no id. Whoever has a bag, or can guess a patient's id, can tell whether it is among the hashes.
struct Provenance {
  /// Hashes, in rising order: of each bag's numbers, in any order of its instances, and of each patient's id.
  std::vector<std::uint64_t> bags, patients;
  /// For each feature: the least and the greatest value, and the mean of the bags' means.
  std::vector<double> low, high, centre;
  /// Over the bags: the range of their root mean square, and the farthest that a mean lies from the centre.
  double quietest = 0, loudest = 0, farthest = 0;
};

struct Familiarity {
  bool seen_bag = false, seen_patient = false;
  /// How the bag is unlike those trained on; empty if it is not.
  std::string oddity = {};
};

Provenance provenance_of(const Bags& bags);
/// For each bag. With several models, it is seen if any saw it, and odd if it is so to all.
std::vector<Familiarity> familiarity(const std::vector<Provenance>& models, const Bags& bags);

namespace detail {

/// From one pass over a bag. An image's features are its pixels, averaged down to 16 x 16 at most.
struct BagSummary {
  /// One for each of `Bag::parts`, or else for the bag.
  std::vector<std::uint64_t> hashes;
  std::string patient;
  Tensor low, high, mean;  // [features]
  double root_mean_square = 0;
};
std::vector<BagSummary> summarise_bags(const Bags& bags);
Provenance provenance_of(const std::vector<BagSummary>& summaries);

}  // namespace detail
}  // namespace milgrad
