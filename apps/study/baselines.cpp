// Simple predictors, on the model's own folds. A model that does not beat them has shown nothing.
#include <milgrad/apps/study/calibration.hpp>
#include <milgrad/apps/study/cross_validation.hpp>
#include <milgrad/apps/study/kernel_model.hpp>

namespace milgrad {
namespace {

using namespace app;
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

/// features: [bags, width]. They are divided by the root of their number, so that a row's length is about 1.
RepeatedPredictions predict_linearly(const Task& task, const Bags& bags, const Tensor& features,
                                     Index outputs, const Splits& splits) {
  return on_each_fold(bags.size(), splits, [&](const Positions& training, const Positions& test) {
    const Bags known = picked(bags, training);
    const Objective objective = task.objective(known, outputs, {});
    const Tensor x =
        standardised(features, scaling_of(index_select(features, 0, training))) / std::sqrt(features.size(1));
    const Linear layer = fit_ridge(index_select(x, 0, training), known, objective, outputs);
    return as_predictions(calibrated(layer(index_select(x, 0, test)).value(), objective.units));
  });
}

RepeatedPredictions predict_by_kernel(const Task& task, const Bags& bags, const Tensor& statistics,
                                      Index outputs, const Splits& splits) {
  return on_each_fold(bags.size(), splits, [&](const Positions& training, const Positions& test) {
    const Bags known = picked(bags, training);
    const UseGenerator untouched((Random()));
    KernelModel model({.input = {statistics.size(1) / 3}, .classes = std::max<Index>(2, outputs)});
    model.fit(index_select(statistics, 0, training), known, task.objective(known, outputs, {}));
    return as_predictions(
        calibrated(model.logits_from(index_select(statistics, 0, test)).value(), model.calibration));
  });
}

/// From log(size). With classes, by a normal distribution for each, and Bayes' rule; or else linearly.
RepeatedPredictions predict_from_size(const Task& task, const Bags& bags, Index outputs,
                                      const Splits& splits) {
  const std::vector<double> x = app::mapped(bags, [](const Bag& bag) { return std::log(bag.size()); });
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

}  // namespace

void app::add_statistics(CvResult& result, const Task& task, const Bags& bags, std::uint64_t seed,
                         bool ranks_within) {
  const Splits splits = result.splits();
  RepeatedPredictions model = result.predictions();
  const Index outputs = std::ssize(with_role(model[0], splits[0][0], Role::test).at(0).logits);
  const Tensor statistics = statistics_of(bags),
               means_and_maxima = slice(statistics, 1, 0, statistics.size(1) / 3 * 2);
  RepeatedPredictions linear = predict_linearly(task, bags, means_and_maxima, outputs, splits);
  RepeatedPredictions kernel = predict_by_kernel(task, bags, statistics, outputs, splits);
  RepeatedPredictions size = predict_from_size(task, bags, outputs, splits);
  result.ranks_within_folds = ranks_within && rank_within_folds(task, bags, model);
  for (RepeatedPredictions* baseline : {&linear, &kernel, &size}) {
    if (result.ranks_within_folds) rank_within_folds(task, bags, *baseline);
  }

  for (std::size_t r = 0; r < model.size(); ++r) {
    result.repeats[r].predictions = model[r];
    result.repeats[r].metrics = evaluate(task, bags, model[r]);
  }
  for (CvResult::Part& part : result.parts)
    part.metrics = evaluate(task, with_role(bags, part.fold, Role::test),
                            with_role(model[part.repeat], part.fold, Role::test));
  const Estimate estimate = evaluate_with_intervals(task, bags, model, seed);
  result.mean = estimate.mean;
  result.low = estimate.low;
  result.high = estimate.high;
  result.size_baseline = mean_metrics(task, bags, size);
  result.linear_baseline = mean_metrics(task, bags, linear);
  result.kernel_baseline = mean_metrics(task, bags, kernel);
  result.gain = evaluate_difference(task, bags, model, linear, seed);
  result.gain_over_kernel = evaluate_difference(task, bags, model, kernel, seed);
  result.over_folds = evaluate_over_folds(task, bags, model);
  result.linear_over_folds = evaluate_over_folds(task, bags, linear);
  result.kernel_over_folds = evaluate_over_folds(task, bags, kernel);
  result.size_over_folds = evaluate_over_folds(task, bags, size);
}

/// The folds go by patient, whatever else groups the bags: folds by site could never use the site.
Estimate evaluate_column_alone(const Task& task, const Dataset& data, const std::vector<std::string>& values,
                               std::uint64_t seed) {
  const Bags& bags = data.bags;
  const auto known = app::positions_where(bags.size(), [&](Index i) { return task.is_labelled(bags[i]); });
  require(known.size() > 1, "too few bags have a label");
  const Bags labelled = app::picked(app::labels_by_patient(data), known);
  std::map<std::string, Index> numbers;
  for (const Index i : known) numbers.emplace(values.at(i), numbers.size());
  const auto number_of = app::mapped(known, [&](Index i) { return double(numbers[values[i]]); });
  const Tensor one_hot = Tensor::from({std::ssize(known), 1}, number_of) == arange(std::ssize(numbers));
  const Index classes = std::ranges::max(labels_of(labelled)) + 1, outputs = classes > 2 ? classes : 1;
  const Splits splits =
      app::random_splits(labelled, int(std::min<std::size_t>(5, groups_of(labelled).size())), 1, seed);
  return evaluate_with_intervals(task, labelled, predict_linearly(task, labelled, one_hot, outputs, splits),
                                 seed);
}

}  // namespace milgrad
