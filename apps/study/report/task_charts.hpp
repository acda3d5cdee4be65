// What each task's predictions are drawn as. All the bags are labelled and tested.
#pragma once

#include <milgrad/apps/study/report/charts.hpp>
#include <milgrad/datasets/bag.hpp>
#include <milgrad/nn/tasks/prediction.hpp>

namespace milgrad::app {

/// The ROC and the reliability curve, a scatter plot, or Kaplan-Meier curves; each with a name for its file.
std::vector<std::pair<std::string, Chart>> charts_of(const Dataset& data,
                                                     const std::vector<Prediction>& predictions);

/// A <figure>; empty without classes, or with too many.
std::string confusion_matrix(const Dataset& data, const std::vector<Prediction>& predictions);

}  // namespace milgrad::app
