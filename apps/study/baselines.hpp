// Simple predictors, on the model's own folds. A model that does not beat them has shown nothing.
#pragma once

#include <milgrad/apps/study/folds.hpp>
#include <milgrad/apps/study/intervals.hpp>

namespace milgrad {

/// How well one value for each bag, such as its site, predicts the label, in a cross-validation of its own.
Estimate evaluate_column_alone(const Task& task, const Bags& bags, const std::vector<std::string>& values,
                               std::uint64_t seed = 1);

namespace detail {

/// A ridge-regularised linear model with the task's own loss.  features: [bags, width]
RepeatedPredictions predict_linearly(const Task& task, const Bags& bags, const Tensor& features,
                                     Index outputs, const Splits& splits);
/// [bags, 2 features]
Tensor means_and_maxima(const Bags& bags);

/// From log(size). With classes, by a normal distribution for each, and Bayes' rule; or else linearly.
RepeatedPredictions predict_from_size(const Task& task, const Bags& bags, Index outputs,
                                      const Splits& splits);

}  // namespace detail
}  // namespace milgrad
