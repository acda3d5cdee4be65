#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// f(), with no graph kept: backward runs f again, with the same random numbers, and goes through that run.
/// It trades time for memory. f may depend on `inputs`, which are parameters or other values, and on
/// constants. What it refers to must live until backward.
Variable recompute(const std::function<Variable()>& f, const std::vector<Variable>& inputs);

}  // namespace milgrad
