#pragma once

#include <milgrad/datasets/bag.hpp>
#include <milgrad/nn/mil/mil_model.hpp>

namespace milgrad {

/// What a model says of one bag, and why.
struct Prediction {
  /// One for two classes, or else one for each.
  std::vector<double> logits;
  /// For each instance, its weight in the pooling, and its signed part of the logit (the predicted class's).
  Tensor weights = {}, contributions = {};
  /// What is left of that logit after the contributions.
  double bias = 0;

  std::vector<double> log_probabilities() const;
  std::vector<double> probabilities() const;
  int predicted() const;
};

/// Puts the model in eval mode. A bag that is too large, or longer than a `chunk` above 0, is read in chunks.
Prediction predict(MilModel& model, const Bag& bag, Index chunk = 0);
std::vector<Prediction> predict(MilModel& model, const Bags& bags, Index chunk = 0);

}  // namespace milgrad
