#pragma once

#include <milgrad/nn/mil/model.hpp>

namespace milgrad {

/// What a model says of one bag, and why.
struct Prediction {
  /// One for two classes, or else one for each. For regression it is the value, and for survival the risk.
  /// Empty for a bag that was not tested.
  std::vector<double> logits;
  /// For each instance, its weight in the pooling, and its signed part of the logit (the predicted class's).
  /// Each is undefined if the model has none.
  Tensor weights = {}, contributions = {};
  /// What is left of that logit after the contributions.
  double bias = 0;
  /// Of two classes, the second is predicted from this logit on.
  double threshold = 0;
  /// The bag's pooled vector, [width], and the logits of an ensemble's members, [members, logits].
  Tensor embedding = {}, members = {};
  /// In a cross-validation, whose model made it.
  int fold = 0;
  /// It is ranked only against predictions of the same stratum: the fold, where folds differ by design.
  int stratum = 0;
  /// From a calibration with a range: that range, and the logits from before it.
  std::optional<ProbabilityRange> range = {};
  std::vector<double> raw_logits = {};

  /// What it is ranked by.
  const std::vector<double>& ranked() const { return raw_logits.empty() ? logits : raw_logits; }
  std::vector<double> log_probabilities() const;
  std::vector<double> probabilities() const;
  int predicted() const;
};

}  // namespace milgrad
