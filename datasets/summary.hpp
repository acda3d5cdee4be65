// One pass over a bag's numbers gives all that the checks, the scaling and the fingerprints need to know.
#pragma once

#include <milgrad/datasets/bag.hpp>

namespace milgrad {

/// An image's features are its pixels, averaged down to at most so many a side.
constexpr Index summary_side = 16;

/// Each has a number for each feature.
struct FeatureStatistics {
  std::vector<float> low, high, mean, deviation;
};

struct BagSummary {
  /// Of the instances, in their order.
  std::uint64_t hash = 0;
  /// Of the instances in any order.
  std::uint64_t unordered_hash = 0;
  FeatureStatistics features;
  /// Over all the pixels of each channel. Empty unless the instances are images.
  FeatureStatistics channels;
};

/// Reads the bag, shows each chunk to `visit` too, and attaches the summary. It stays with the bag's copies
/// for as long as their `read` and their numbers are the same.
void summarise(Bag& bag, const std::function<void(const Tensor&)>& visit = nullptr);
/// The same bags, each with a summary. Only those that lack one are read.
Bags summarised(Bags bags);
/// Of a bag from one of those two.
const BagSummary& summary_of(const Bag& bag);

}  // namespace milgrad
