// What a model knows of the bags that it was trained on, so that it can tell a test on those same bags, and
// inputs unlike them.
#pragma once

#include <milgrad/apps/study/lists.hpp>

namespace milgrad {

/// Whoever has a bag, or can guess a patient's id, can tell whether it is among the hashes. So those stay in
/// the run's folder, and only the ranges go into a model's file.
struct Provenance {
  /// Hashes, in rising order: of each bag's numbers, in any order of its instances, and of each patient's id.
  std::vector<std::uint64_t> bags = {}, patients = {};
  /// For each feature: round numbers below and above its values, and the mean of the bags' means.
  std::vector<double> low = {}, high = {}, centre = {};
  /// Over the bags: the range of their root mean square, and the farthest that a mean lies from the centre.
  double least_rms = 0, greatest_rms = 0, farthest = 0;
};

struct Familiarity {
  bool seen_bag = false, seen_patient = false;
  /// How the bag is unlike those trained on; empty if it is not.
  std::string oddity = {};
};

Provenance provenance_of(const Dataset& data);
/// For each bag. With several models, it is seen if any saw it, and odd if it is so to all.
std::vector<Familiarity> familiarity(const std::vector<Provenance>& models, const Dataset& data);

namespace app {

/// The two halves of `familiarity`: what has been seen, and each bag's oddity.
std::vector<Familiarity> overlap(const std::vector<Provenance>& models, const Dataset& data);
std::vector<std::string> oddities(const std::vector<Provenance>& models, const Dataset& data);

}  // namespace app
}  // namespace milgrad
