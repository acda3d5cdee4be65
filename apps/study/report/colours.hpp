// The colours of instances, on one scale for a whole cohort.
#pragma once

#include <array>

#include <milgrad/apps/study/explanation.hpp>

namespace milgrad::app {

using Colour = std::array<unsigned char, 3>;

/// What is painted, for each instance: its contribution or, without those, its weight as a multiple of an
/// even share. Empty if the model has neither.
std::vector<double> evidence_of(const Prediction& prediction);

/// Contributions go from blue, through grey at 0, to red. Weights have no sign, and go from grey to purple.
class ColourScale {
 public:
  explicit ColourScale(const std::vector<Prediction>& cohort);

  /// From -1 to 1. Most of it is sqrt(|evidence| / limit), so what counts for little is pale. A little is the
  /// rank in the cohort, which still tells instances apart when one has all the attention.
  double shade(double evidence) const;
  Colour operator()(double evidence) const;
  /// The colour is full from here on: the upper quartile of the bags' largest evidence.
  double limit() const { return limit_; }
  bool is_signed() const { return is_signed_; }

 private:
  bool is_signed_ = false;
  double limit_ = 1;
  std::vector<double> levels_;  // a sample of the cohort's |evidence|, rising
};

/// "#rrggbb"
std::string as_hex(const Colour& colour);

}  // namespace milgrad::app
