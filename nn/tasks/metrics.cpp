#include <milgrad/nn/tasks/metrics.hpp>

#include <cmath>
#include <numeric>

namespace milgrad {
namespace {

using Ranking = std::vector<std::pair<double, Index>>;

/// NaN sorts last, so that the order is well defined.
void sort_ranking(Ranking& ranking) {
  std::sort(ranking.begin(), ranking.end(), [](const auto& a, const auto& b) {
    return a.first < b.first || (!std::isnan(a.first) && std::isnan(b.first));
  });
}

template <class IsPositive>
std::optional<double> ranked_auc(const Ranking& ranking, IsPositive is_positive,
                                 const std::vector<double>& times) {
  if (ranking.empty() || std::isnan(ranking.back().first)) return std::nullopt;
  double positives = 0, negatives = 0, wins = 0;
  for (std::size_t i = 0; i < ranking.size();) {
    double tied_positives = 0, tied_negatives = 0;
    for (const double score = ranking[i].first; i < ranking.size() && ranking[i].first == score; ++i) {
      (is_positive(ranking[i].second) ? tied_positives : tied_negatives) += times[ranking[i].second];
    }
    wins += tied_positives * (negatives + tied_negatives / 2);
    positives += tied_positives;
    negatives += tied_negatives;
  }
  if (positives == 0 || negatives == 0) return std::nullopt;
  return wins / (positives * negatives);
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / double(values.size());
}

}  // namespace

std::optional<double> auc(const std::vector<double>& scores, const std::vector<bool>& positive) {
  require(scores.size() == positive.size(), "auc: {} scores for {} labels", scores.size(), positive.size());
  Ranking ranking(scores.size());
  for (Index i = 0; i < std::ssize(scores); ++i) ranking[i] = {scores[i], i};
  sort_ranking(ranking);
  return ranked_auc(
      ranking, [&](Index i) { return positive[i]; }, std::vector<double>(scores.size(), 1));
}

Metrics evaluate(const std::vector<Prediction>& predictions, const std::vector<int>& labels) {
  return detail::Scorer(predictions, labels,
                        detail::is_indifferent(predictions))(std::vector<double>(labels.size(), 1));
}

bool detail::is_indifferent(const std::vector<Prediction>& predictions) {
  const auto close = [](double a, double b) { return std::abs(a - b) <= 1e-6 * (1 + std::abs(a)); };
  return std::all_of(predictions.begin(), predictions.end(), [&](const Prediction& one) {
    return std::equal(one.logits.begin(), one.logits.end(), predictions[0].logits.begin(),
                      predictions[0].logits.end(), close);
  });
}

detail::Scorer::Scorer(const std::vector<Prediction>& predictions, std::vector<int> labels, bool all_tied)
    : labels_(std::move(labels)) {
  require(!labels_.empty() && predictions.size() == labels_.size(), "evaluate: {} predictions for {} labels",
          predictions.size(), labels_.size());
  rankings_.resize(predictions[0].log_probabilities().size());
  for (Index i = 0; i < std::ssize(labels_); ++i) {
    const std::vector<double> log_p = predictions[i].log_probabilities();
    require(labels_[i] >= 0 && labels_[i] < std::ssize(log_p), "evaluate: label {} is not one of {} classes",
            labels_[i], log_p.size());
    predicted_.push_back(predictions[i].predicted());
    losses_.push_back(-log_p[labels_[i]]);
    for (std::size_t c = 0; c < rankings_.size(); ++c)
      rankings_[c].emplace_back(all_tied ? 0 : std::exp(log_p.at(c)), i);
  }
  for (Ranking& ranking : rankings_) sort_ranking(ranking);
}

Metrics detail::Scorer::operator()(const std::vector<double>& times) const {
  const int classes = int(rankings_.size());
  std::vector<double> members(classes), correct(classes), recalls, aucs;
  for (std::size_t i = 0; i < labels_.size(); ++i) {
    members[labels_[i]] += times[i];
    if (predicted_[i] == labels_[i]) correct[labels_[i]] += times[i];
  }
  for (int c = 0; c < classes; ++c) {
    if (members[c] > 0) recalls.push_back(correct[c] / members[c]);
    if (classes == 2 && c == 0) continue;
    if (const auto area = ranked_auc(
            rankings_[c], [&](Index i) { return labels_[i] == c; }, times))
      aucs.push_back(*area);
  }
  const double total = std::accumulate(members.begin(), members.end(), 0.0);
  return {.accuracy = std::accumulate(correct.begin(), correct.end(), 0.0) / total,
          .balanced_accuracy = mean_of(recalls),
          .auc = aucs.empty() ? std::nullopt : std::optional(mean_of(aucs)),
          .loss = std::inner_product(losses_.begin(), losses_.end(), times.begin(), 0.0) / total};
}

}  // namespace milgrad
