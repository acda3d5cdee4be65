#pragma once

#include <functional>
#include <optional>

#include <milgrad/nn/tasks/prediction.hpp>

namespace milgrad {

/// A task's figures by name. One that is undefined, as an AUC is with one class, is NaN.
using Scores = std::vector<std::pair<std::string, double>>;

/// The scores of one set of predictions when bag i counts `times[i]` times, as it does in a resampling.
using Scorer = std::function<Scores(const std::vector<double>& times)>;

struct Metrics {
  double accuracy = 0;
  /// The mean recall of the classes that occur.
  double balanced_accuracy = 0;
  /// With many classes, the mean of each one's against the rest.
  std::optional<double> auc;
  double loss = 0;
  /// All that the task has, which for classes includes the four above.
  Scores scores = {};

  static Metrics from(Scores all);
  /// `metrics["c_index"]`; NaN if there is no such score.
  double operator[](std::string_view name) const;
};

/// The chance that a positive outscores a negative, a tie counting half. Undefined without both.
std::optional<double> auc(const std::vector<double>& scores, const std::vector<bool>& positive);

namespace detail {

/// The positions of equal values, in runs, from the smallest value up. Empty if there is a NaN.
using Ties = std::vector<std::vector<Index>>;
Ties ties_of(const std::vector<double>& values);

/// The areas under the ROC curve, and under the steps of precision against recall (the average precision).
struct Areas {
  double roc, precision_recall;
};
Areas areas_under_curves(const Ties& ranking, const std::vector<bool>& positive,
                         const std::vector<double>& times);

}  // namespace detail
}  // namespace milgrad
