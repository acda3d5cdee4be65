#pragma once

#include <milgrad/datasets/bag.hpp>
#include <milgrad/nn/mil/mil_model.hpp>
#include <milgrad/nn/tasks/prediction.hpp>

namespace milgrad {

/// Puts the model in eval mode. A bag that is too large, or longer than a `chunk` above 0, is read in chunks
/// if the model allows that.
Prediction predict(Model& model, const Bag& bag, Index chunk = 0);
std::vector<Prediction> predict(Model& model, const Bags& bags, Index chunk = 0);

}  // namespace milgrad
