#include <milgrad/nn/evaluation/cv_statistics.hpp>

#include <cmath>
#include <numeric>

#include <milgrad/datasets/splits.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad::detail {
namespace {

constexpr int bootstrap_samples = 1000;

/// Each metric reduced on its own. An undefined AUC is left out.
Metrics reduce_each(const std::vector<Metrics>& all,
                    const std::function<double(std::vector<double>&)>& reduce) {
  std::vector<double> accuracy, balanced, area, loss;
  for (const Metrics& metrics : all) {
    accuracy.push_back(metrics.accuracy);
    balanced.push_back(metrics.balanced_accuracy);
    if (metrics.auc) area.push_back(*metrics.auc);
    loss.push_back(metrics.loss);
  }
  return {reduce(accuracy), reduce(balanced), area.empty() ? std::nullopt : std::optional(reduce(area)),
          reduce(loss)};
}

Metrics mean_score(const std::vector<Scorer>& scorers, const std::vector<double>& times) {
  std::vector<Metrics> all(scorers.size());
  std::transform(scorers.begin(), scorers.end(), all.begin(),
                 [&](const Scorer& scorer) { return scorer(times); });
  return reduce_each(all, [](std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / double(values.size());
  });
}

Metrics quantile(const std::vector<Metrics>& samples, double share) {
  return reduce_each(samples, [share](std::vector<double>& values) {
    std::sort(values.begin(), values.end());
    return values[std::lround(share * double(values.size() - 1))];
  });
}

/// If every fold's model gives all its bags one score, the scores differ only between folds, and rank
/// nothing.
Scorer make_scorer(const std::vector<Prediction>& predictions, const std::vector<int>& folds,
                   const Bags& bags) {
  std::map<int, std::vector<Prediction>> by_fold;
  for (std::size_t i = 0; i < folds.size(); ++i) by_fold[folds[i]].push_back({predictions[i].logits});
  const bool all_tied = by_fold.size() < folds.size() &&
                        std::all_of(by_fold.begin(), by_fold.end(),
                                    [](const auto& fold) { return is_indifferent(fold.second); });
  return {predictions, labels_of(bags), all_tied};
}

/// A normal distribution of log(size) for each class, fitted on the other folds, and Bayes' rule.
std::vector<Prediction> predict_from_size(const Bags& bags, const std::vector<int>& folds,
                                          std::size_t classes) {
  std::vector<Prediction> predictions(bags.size());
  for (int fold = *std::max_element(folds.begin(), folds.end()); fold >= 0; --fold) {
    std::vector<double> counts(classes, 1e-9), sums(classes), squares(classes);
    for (std::size_t i = 0; i < bags.size(); ++i) {
      if (folds[i] == fold) continue;
      const double x = std::log(bags[i].size());
      counts[bags[i].label] += 1;
      sums[bags[i].label] += x;
      squares[bags[i].label] += x * x;
    }
    for (std::size_t i = 0; i < bags.size(); ++i) {
      for (std::size_t c = 0; folds[i] == fold && c < classes; ++c) {
        const double mean = sums[c] / counts[c], variance = squares[c] / counts[c] - mean * mean + 1e-3;
        predictions[i].logits.push_back(
            std::log(counts[c]) -
            (std::log(variance) + std::pow(std::log(bags[i].size()) - mean, 2) / variance) / 2);
      }
    }
  }
  return predictions;
}

}  // namespace

void add_statistics(CvResult& result, const Bags& bags, std::uint64_t seed) {
  const std::vector<double> once(bags.size(), 1);
  std::vector<Scorer> scorers, baselines;
  for (CvResult::Repeat& repeat : result.repeats) {
    scorers.push_back(make_scorer(repeat.predictions, repeat.folds, bags));
    repeat.metrics = scorers.back()(once);
    const std::size_t classes = repeat.predictions[0].probabilities().size();
    baselines.push_back(make_scorer(predict_from_size(bags, repeat.folds, classes), repeat.folds, bags));
  }
  result.mean = mean_score(scorers, once);
  result.size_baseline = mean_score(baselines, once);

  const std::vector<std::vector<Index>> groups = groups_of(bags);
  Random random(seed);
  std::vector<Metrics> samples(bootstrap_samples);
  for (Metrics& sample : samples) {
    std::vector<double> times(bags.size());
    for (std::size_t draw = 0; draw < groups.size(); ++draw) {
      for (const Index i : groups[random.below(std::ssize(groups))]) ++times[i];
    }
    sample = mean_score(scorers, times);
  }
  result.low = quantile(samples, 0.025);
  result.high = quantile(samples, 0.975);
}

}  // namespace milgrad::detail
