#pragma once

#include <optional>

#include <milgrad/nn/training/predict.hpp>

namespace milgrad {

/// The chance that a positive outscores a negative, a tie counting half. Undefined without both.
std::optional<double> auc(const std::vector<double>& scores, const std::vector<bool>& positive);

struct Metrics {
  double accuracy = 0;
  /// The mean recall of the classes that occur.
  double balanced_accuracy = 0;
  /// With many classes, the mean of each one's against the rest.
  std::optional<double> auc;
  double loss = 0;
};

Metrics evaluate(const std::vector<Prediction>& predictions, const std::vector<int>& labels);

namespace detail {

/// Whether the logits are all the same but for rounding. Then the bags tie, and the AUC is a half.
bool is_indifferent(const std::vector<Prediction>& predictions);

/// Metrics of one set of predictions under many resamplings. It sorts once.
class Scorer {
 public:
  Scorer(const std::vector<Prediction>& predictions, std::vector<int> labels, bool all_tied);
  /// Bag i counts `times[i]` times.
  Metrics operator()(const std::vector<double>& times) const;

 private:
  std::vector<int> labels_, predicted_;
  std::vector<double> losses_;
  std::vector<std::vector<std::pair<double, Index>>> rankings_;  // for each class, (probability, bag), rising
};

}  // namespace detail
}  // namespace milgrad
