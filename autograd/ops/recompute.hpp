#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// f(), with no graph kept: backward runs f again, and goes through that run. It trades time for memory. The
/// second run has the first's random numbers, and its modules have the first's modes. f may depend on
/// `inputs`, which are parameters or other values, and on constants. What it refers to must live until
/// backward.
Variable recompute(const std::function<Variable()>& f, const std::vector<Variable>& inputs);

/// True in that second run. A layer that updates a buffer, as a batch norm does, must not do so again.
bool is_recomputing();

namespace detail {

/// `mode`, unless this is a second run: then it is what the same call gave in the first.
bool as_in_first_run(bool mode);

}  // namespace detail
}  // namespace milgrad
