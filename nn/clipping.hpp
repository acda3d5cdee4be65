#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// If the gradients, as one vector, are longer than `limit`, shrinks them to it. Returns their length before.
/// Call it between backward and the optimiser's step. If the length is not finite, nothing changes.
/// A parameter that is listed twice counts once.
double clip_grad_norm(const std::vector<Variable>& parameters, double limit);

}  // namespace milgrad
