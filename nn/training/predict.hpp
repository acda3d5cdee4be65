#pragma once

#include <milgrad/datasets/bag.hpp>
#include <milgrad/nn/mil/mil_model.hpp>
#include <milgrad/nn/tasks/prediction.hpp>

namespace milgrad {

/// Runs the model as in eval mode, and leaves its own mode alone. A bag that is too large, or longer than a
/// `chunk` above 0, is read in chunks if the model allows that.
Prediction predict(const Model& model, const Bag& bag, Index chunk = 0);
std::vector<Prediction> predict(const Model& model, const Bags& bags, Index chunk = 0);

}  // namespace milgrad
