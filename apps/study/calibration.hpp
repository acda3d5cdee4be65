// What is fitted on predictions that were made out of fold, inside the training bags.
#pragma once

#include <milgrad/apps/study/lists.hpp>

namespace milgrad {

/// The slope and the intercepts under which the labels are likeliest. With a `sensitivity` above 0, also the
/// highest threshold that a bag of a new positive patient passes with at least that chance.
Calibration fit_calibration(const Bags& bags, const std::vector<Prediction>& predictions,
                            double sensitivity = 0);
/// Why no threshold can promise that sensitivity; empty if these bags have enough positive patients.
std::string too_few_for_sensitivity(const Bags& bags, double sensitivity);

namespace detail {

double threshold_for(double sensitivity, const Bags& bags, const std::vector<Prediction>& predictions);
std::vector<Prediction> as_predictions(const Tensor& logits);
std::vector<Prediction> calibrated(const std::vector<Prediction>& predictions,
                                   const Calibration& calibration);

/// Each candidate's share of a blend, from its predictions. The shares sum to 1.
std::vector<double> blend_shares(const Objective& objective, const Bags& bags,
                                 const std::vector<std::vector<Prediction>>& candidates);

/// Adam on the whole of a small convex problem, with a rate that falls to 0.
void minimise(const std::vector<Variable>& parameters, double rate, int steps,
              const std::function<Variable()>& loss);

}  // namespace detail
}  // namespace milgrad
