// One fold's results as tensors, with the bags one after another, so that they can be stored.
#pragma once

#include <milgrad/apps/study/cross_validation.hpp>

namespace milgrad::detail {

NamedTensors pack_fold(const Fitted& fitted, const std::vector<Prediction>& predictions,
                       bool with_explanations);
/// Fills in the history and shares of `part`, and the predictions of its test bags, as fold `number`.
void unpack_fold(const NamedTensors& packed, const Bags& bags, int number, CvResult::Part& part,
                 CvResult::Repeat& repeat);

}  // namespace milgrad::detail
