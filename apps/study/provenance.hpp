// What a model knows of the bags that it was trained on, so that it can tell a test on those same bags, and
// inputs unlike them.
#pragma once

#include <milgrad/apps/study/lists.hpp>

namespace milgrad {

/// It holds no id. Whoever has a bag, or can guess a patient's id, can tell whether it is among the hashes.
struct Provenance {
  /// Hashes, in rising order: of each bag's numbers, in any order of its instances, and of each patient's id.
  std::vector<std::uint64_t> bags, patients;
  /// For each feature: the least and the greatest value, and the mean of the bags' means.
  std::vector<double> low, high, centre;
  /// Over the bags: the range of their root mean square, and the farthest that a mean lies from the centre.
  /// The second name of each pair is the released one, which the files have too.
  union {
    double least_rms = 0, quietest;
  };
  union {
    double greatest_rms = 0, loudest;
  };
  double farthest = 0;
};

struct Familiarity {
  bool seen_bag = false, seen_patient = false;
  /// How the bag is unlike those trained on; empty if it is not.
  std::string oddity = {};
};

Provenance provenance_of(const Dataset& data);
/// For each bag. With several models, it is seen if any saw it, and odd if it is so to all.
std::vector<Familiarity> familiarity(const std::vector<Provenance>& models, const Dataset& data);

namespace detail {

/// For a model that has only its scaling to tell what it was trained on. It is enough to catch other units,
/// such as pixels up to 1 in place of 255.
Provenance provenance_from(const Normalization& scaling);

}  // namespace detail
}  // namespace milgrad
