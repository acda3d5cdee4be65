// Simple predictors, on the model's own folds. A model that does not beat them has shown nothing.
#include <milgrad/apps/study/calibration.hpp>
#include <milgrad/apps/study/cross_validation.hpp>
#include <milgrad/apps/study/runs/recipe_description.hpp>
#include <milgrad/nn/training/scaling.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad {
namespace {

using detail::positions_with;
using Positions = std::vector<Index>;

/// Gives each fold's training and test positions to `learn`, and puts its predictions in their places.
RepeatedPredictions on_each_fold(std::size_t bags, const Splits& splits, const auto& learn) {
  RepeatedPredictions repeats(splits.size(), std::vector<Prediction>(bags));
  for (std::size_t r = 0; r < splits.size(); ++r) {
    parallel_jobs(std::ssize(splits[r]), [&](Index f) {
      const Positions test = positions_with(splits[r][f], Role::test);
      const std::vector<Prediction> predictions = learn(positions_with(splits[r][f], Role::train), test);
      for (std::size_t row = 0; row < test.size(); ++row)
        repeats[r][test[row]] = {.logits = predictions[row].logits, .fold = int(f)};
    });
  }
  return repeats;
}

/// A ridge-regularised linear model with the task's own loss.  features: [bags, width]
/// The features are standardised, cut off at 5 deviations, and divided by the root of their number. The
/// weights' prior then says that a logit has a deviation of about 4, whatever the width.
RepeatedPredictions predict_linearly(const Task& task, const Bags& bags, const Tensor& features,
                                     Index outputs, const Splits& splits) {
  constexpr double prior_variance = 16;
  return on_each_fold(bags.size(), splits, [&](const Positions& training, const Positions& test) {
    const Bags outcomes = detail::mapped(training, [&](Index i) { return detail::label_only(bags[i]); });
    const Objective objective = task.objective(outcomes, outputs, {});
    const Normalization scaling = fit_normalization({Bag("", index_select(features, 0, training), 0)});
    const Tensor x = map(detail::standardize(features, scaling.mean, scaling.deviation),
                         []<class T>(T z) { return std::clamp<T>(z, -5, 5); }) /
                     std::sqrt(features.size(1));
    const Tensor known = index_select(x, 0, training);
    const Variable weight = parameter(Tensor::zeros({outputs, x.size(1)})),
                   bias = parameter(Tensor::zeros({outputs}));
    detail::minimise({weight, bias}, 0.3, 100, [&] {
      return objective.loss(linear(known, weight, bias), outcomes).trained +
             sum(weight * weight) / (2 * prior_variance * double(training.size()));
    });
    return detail::calibrated(
        detail::as_predictions(linear(index_select(x, 0, test), weight.value(), bias.value())),
        objective.units);
  });
}

/// [bags, 2 features]
Tensor means_and_maxima(const Bags& bags) {
  std::vector<double> rows;
  for (const Bag& bag : summarised(bags)) {
    const FeatureStatistics& features = summary_of(bag).features;
    rows.insert(rows.end(), features.mean.begin(), features.mean.end());
    rows.insert(rows.end(), features.high.begin(), features.high.end());
  }
  return Tensor::from({std::ssize(bags), std::ssize(rows) / std::ssize(bags)}, rows);
}

/// From log(size). With classes, by a normal distribution for each, and Bayes' rule; or else linearly.
RepeatedPredictions predict_from_size(const Task& task, const Bags& bags, Index outputs,
                                      const Splits& splits) {
  const std::vector<double> x = detail::mapped(bags, [](const Bag& bag) { return std::log(bag.size()); });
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

/// Whether they are other than the stratified folds that the seed draws.
bool are_given(const Splits& splits, const Bags& bags, std::uint64_t seed) {
  if (splits[0].size() < 2) return false;
  const Splits drawn = detail::random_splits(bags, int(splits[0].size()), int(splits.size()), seed);
  return detail::fingerprint_of(splits) != detail::fingerprint_of(drawn);
}

}  // namespace

void detail::add_statistics(CvResult& result, const Task& task, const Bags& bags, std::uint64_t seed) {
  const Splits splits = result.splits();
  RepeatedPredictions model = result.predictions();
  const Index outputs = std::ssize(with_role(model[0], splits[0][0], Role::test).at(0).logits);
  RepeatedPredictions linear = predict_linearly(task, bags, means_and_maxima(bags), outputs, splits),
                      size = predict_from_size(task, bags, outputs, splits);
  result.ranks_within_folds = are_given(splits, bags, seed) && rank_within_folds(task, bags, model);
  if (result.ranks_within_folds) rank_within_folds(task, bags, linear), rank_within_folds(task, bags, size);

  for (std::size_t r = 0; r < model.size(); ++r) {
    result.repeats[r].predictions = model[r];
    result.repeats[r].metrics = evaluate(task, bags, model[r]);
  }
  for (CvResult::Part& part : result.parts)
    part.metrics = evaluate(task, with_role(bags, part.fold, Role::test),
                            with_role(model[part.repeat], part.fold, Role::test));
  const Estimate estimate = evaluate_with_intervals(task, bags, model, seed);
  std::tie(result.mean, result.low, result.high) = std::tie(estimate.mean, estimate.low, estimate.high);
  result.size_baseline = mean_metrics(task, bags, size);
  result.linear_baseline = mean_metrics(task, bags, linear);
  result.gain = evaluate_difference(task, bags, model, linear, seed);
  result.over_folds = evaluate_over_folds(task, bags, model);
  result.linear_over_folds = evaluate_over_folds(task, bags, linear);
  result.size_over_folds = evaluate_over_folds(task, bags, size);
}

/// The folds go by patient, whatever else groups the bags: folds by site could never use the site.
Estimate evaluate_column_alone(const Task& task, const Dataset& data, const std::vector<std::string>& values,
                               std::uint64_t seed) {
  const Bags& bags = data.bags;
  const auto known = detail::positions_where(bags.size(), [&](Index i) { return task.is_labelled(bags[i]); });
  const Bags labelled = detail::picked(detail::labels_by_patient(data), known);
  std::map<std::string, Index> numbers;
  for (const Index i : known) numbers.emplace(values.at(i), numbers.size());
  const auto number_of = detail::mapped(known, [&](Index i) { return double(numbers[values[i]]); });
  const Tensor one_hot = Tensor::from({std::ssize(known), 1}, number_of) == arange(std::ssize(numbers));
  const Index classes = std::ranges::max(labels_of(labelled)) + 1, outputs = classes > 2 ? classes : 1;
  const Splits splits =
      detail::random_splits(labelled, int(std::min<std::size_t>(5, groups_of(labelled).size())), 1, seed);
  return evaluate_with_intervals(task, labelled, predict_linearly(task, labelled, one_hot, outputs, splits),
                                 seed);
}

}  // namespace milgrad
