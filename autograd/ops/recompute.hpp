#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// f(), with no graph kept: backward runs f again, with the same random numbers, and goes through that run.
/// It trades time for memory. f may depend on `parameters` and on constants, and what it refers to must live
/// until backward.
Variable recompute(const std::function<Variable()>& f, const std::vector<Variable>& parameters);

}  // namespace milgrad
