#include <milgrad/nn/tasks/metrics.hpp>

#include <cmath>
#include <numeric>

namespace milgrad {

Metrics Metrics::from(Scores all) {
  Metrics metrics;
  metrics.scores = std::move(all);
  metrics.accuracy = metrics["accuracy"];
  metrics.balanced_accuracy = metrics["balanced_accuracy"];
  if (!std::isnan(metrics["auc"])) metrics.auc = metrics["auc"];
  metrics.loss = metrics["loss"];
  return metrics;
}

double Metrics::operator[](std::string_view name) const {
  for (const auto& [own, value] : scores) {
    if (own == name) return value;
  }
  return NAN;
}

std::optional<double> auc(const std::vector<double>& scores, const std::vector<bool>& positive) {
  require(scores.size() == positive.size(), "auc: {} scores for {} labels", scores.size(), positive.size());
  const double area =
      detail::areas_under_curves(detail::ties_of(scores), positive, std::vector<double>(scores.size(), 1))
          .roc;
  return std::isnan(area) ? std::nullopt : std::optional(area);
}

detail::Ties detail::ties_of(const std::vector<double>& values) {
  if (std::any_of(values.begin(), values.end(), [](double value) { return std::isnan(value); })) return {};
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return values[a] < values[b]; });
  Ties ties;
  for (const Index i : order) {
    if (ties.empty() || values[ties.back()[0]] != values[i]) ties.emplace_back();
    ties.back().push_back(i);
  }
  return ties;
}

/// Lowers the threshold past one score at a time. Without positives or negatives, 0 / 0 makes the NaN.
detail::Areas detail::areas_under_curves(const Ties& ranking, const std::vector<bool>& positive,
                                         const std::vector<double>& times) {
  double positives = 0, negatives = 0, wins = 0, precisions = 0;
  for (auto tie = ranking.rbegin(); tie != ranking.rend(); ++tie) {
    double new_positives = 0, new_negatives = 0;
    for (const Index i : *tie) (positive[i] ? new_positives : new_negatives) += times[i];
    wins += new_negatives * (positives + new_positives / 2);
    positives += new_positives;
    negatives += new_negatives;
    if (new_positives > 0) precisions += new_positives * positives / (positives + negatives);
  }
  return {wins / (positives * negatives), negatives > 0 ? precisions / positives : NAN};
}

}  // namespace milgrad
