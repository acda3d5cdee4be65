#include <milgrad/apps/study/baselines.hpp>

#include <milgrad/apps/study/calibration.hpp>
#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/indexing.hpp>
#include <milgrad/autograd/ops/reductions.hpp>
#include <milgrad/datasets/summary.hpp>
#include <milgrad/nn/training/scaling.hpp>
#include <milgrad/tensor/matmul.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad {
namespace {

using detail::Splits;
using Positions = std::vector<Index>;

/// Gives each fold's training and test positions to `learn`, and puts its predictions in their places.
RepeatedPredictions on_each_fold(
    std::size_t bags, const Splits& splits,
    const std::function<std::vector<Prediction>(const Positions&, const Positions&)>& learn) {
  RepeatedPredictions repeats(splits.size(), std::vector<Prediction>(bags));
  for (std::size_t r = 0; r < splits.size(); ++r) {
    kernels::parallel_jobs(std::ssize(splits[r]), [&](Index f) {
      const Positions test = detail::positions_with(splits[r][f], Role::test);
      const std::vector<Prediction> predictions =
          learn(detail::positions_with(splits[r][f], Role::train), test);
      for (std::size_t row = 0; row < test.size(); ++row)
        repeats[r][test[row]] = {.logits = predictions[row].logits, .fold = int(f)};
    });
  }
  return repeats;
}

}  // namespace

/// The features are standardised, cut off at 5 deviations, and divided by the root of their number. The
/// weights' prior then says that a logit has a deviation of about 4, whatever the width.
RepeatedPredictions detail::predict_linearly(const Task& task, const Bags& bags, const Tensor& features,
                                             Index outputs, const Splits& splits) {
  constexpr double prior_variance = 16;
  return on_each_fold(bags.size(), splits, [&](const Positions& training, const Positions& test) {
    Bags outcomes;
    for (const Index i : training) outcomes.push_back(label_only(bags[i]));
    const Objective objective = task.objective(outcomes, outputs, {});
    const Normalization scaling = fit_normalization({Bag("", index_select(features, 0, training), 0)});
    const Tensor x = map(standardize(features, scaling.mean, scaling.deviation),
                         []<class T>(T z) { return std::clamp<T>(z, -5, 5); }) /
                     std::sqrt(features.size(1));
    const Tensor known = index_select(x, 0, training);
    const Variable weight = parameter(Tensor::zeros({outputs, x.size(1)})),
                   bias = parameter(Tensor::zeros({outputs}));
    minimise({weight, bias}, 0.3, 100, [&] {
      return objective.loss(linear(known, weight, bias), outcomes).trained +
             sum(weight * weight) / (2 * prior_variance * double(training.size()));
    });
    return calibrated(as_predictions(linear(index_select(x, 0, test), weight.value(), bias.value())),
                      objective.units);
  });
}

Tensor detail::means_and_maxima(const Bags& bags) {
  std::vector<double> rows;
  for (const Bag& bag : summarised(bags)) {
    const Statistics& features = summary_of(bag).features;
    rows.insert(rows.end(), features.mean.begin(), features.mean.end());
    rows.insert(rows.end(), features.high.begin(), features.high.end());
  }
  return Tensor::from({std::ssize(bags), std::ssize(rows) / std::ssize(bags)}, rows);
}

RepeatedPredictions detail::predict_from_size(const Task& task, const Bags& bags, Index outputs,
                                              const Splits& splits) {
  std::vector<double> x(bags.size());
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = std::log(bags[i].size());
  if (task.outcome() != Outcome::classes)
    return predict_linearly(task, bags, Tensor::from({std::ssize(x), 1}, x), outputs, splits);

  const Index classes = std::max<Index>(2, outputs);
  return on_each_fold(bags.size(), splits, [&](const Positions& training, const Positions& test) {
    std::vector<double> counts(classes, 1e-9), sums(classes), squares(classes);
    for (const Index i : training) {
      counts[bags[i].label] += 1;
      sums[bags[i].label] += x[i];
      squares[bags[i].label] += x[i] * x[i];
    }
    std::vector<Prediction> predictions(test.size());
    for (Index c = 0; c < classes; ++c) {
      const double centre = sums[c] / counts[c], variance = squares[c] / counts[c] - centre * centre + 1e-3;
      for (std::size_t row = 0; row < test.size(); ++row)
        predictions[row].logits.push_back(
            std::log(counts[c]) - (std::log(variance) + std::pow(x[test[row]] - centre, 2) / variance) / 2);
    }
    return predictions;
  });
}

/// The folds go by patient, whatever else groups the bags: folds by site could never use the site.
Estimate evaluate_column_alone(const Task& task, const Bags& bags, const std::vector<std::string>& values,
                               std::uint64_t seed) {
  Bags labelled;
  std::map<std::string, Index> numbers;
  std::vector<Index> number_of_bag;
  Index outputs = 1;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    if (!task.is_labelled(bags[i])) continue;
    labelled.push_back(detail::label_only(bags[i]));
    labelled.back().group = bags[i].patient;
    number_of_bag.push_back(numbers.emplace(values.at(i), numbers.size()).first->second);
    if (bags[i].label >= 2) outputs = std::max<Index>(outputs, bags[i].label + 1);
  }
  Tensor one_hot = Tensor::zeros({std::ssize(labelled), std::ssize(numbers)});
  for (Index i = 0; i < one_hot.size(0); ++i)
    one_hot.mutable_data<float>()[i * one_hot.size(1) + number_of_bag[i]] = 1;
  const Splits splits = detail::random_splits(
      labelled, int(std::min<std::size_t>(5, detail::groups_of(labelled).size())), 1, seed);
  return evaluate_with_intervals(task, labelled,
                                 detail::predict_linearly(task, labelled, one_hot, outputs, splits), seed);
}

}  // namespace milgrad
