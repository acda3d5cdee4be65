// What is fitted on predictions that were made out of fold, inside the training bags.
#pragma once

#include <milgrad/apps/study/lists.hpp>

namespace milgrad {

/// The slope and the intercepts under which the labels are likeliest. With a `sensitivity` above 0, also the
/// highest threshold that a bag of a new positive patient passes with at least that chance. The bags of one
/// group count as one patient.
Calibration fit_calibration(const Bags& bags, const std::vector<Prediction>& predictions,
                            double sensitivity = 0);
/// Why no threshold can promise that sensitivity; empty if these bags have enough positive patients.
std::string too_few_for_sensitivity(const Bags& bags, double sensitivity);

namespace app {

/// The slope and the intercepts under which the objective is least.  logits: [bags, outputs]
Calibration fit_slope(const Objective& objective, const Bags& bags, const Tensor& logits);
/// The same calibration, made to change no decision and no rank, and to give no probability beyond those of
/// the logits that it was fitted on.
Calibration keeping_decisions(Calibration calibration, const Tensor& logits);
/// For the mean of several models. It has a slope and a range only if they all keep their decisions.
Calibration mean_of_calibrations(const std::vector<Calibration>& all);
/// The bags of one group are one patient's.
double threshold_for(double sensitivity, const Bags& bags, const Tensor& logits);

Tensor calibrated(const Tensor& logits, const Calibration& calibration);
std::vector<Prediction> as_predictions(const Tensor& logits);

/// Each candidate's share of a blend, from its logits and its prior weight. The shares sum to 1.
std::vector<double> blend_shares(const Objective& objective, const Bags& bags,
                                 const std::vector<Tensor>& logits, const std::vector<double>& priors);

/// Adam on the whole of a small convex problem, with a rate that falls to 0.
void minimise(const std::vector<Variable>& parameters, double rate, int steps,
              const std::function<Variable()>& loss);

}  // namespace app
}  // namespace milgrad
