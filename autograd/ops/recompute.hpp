#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// f(), with no graph kept: backward runs f again, and goes through that run. It trades time for memory. The
/// second run has the first's random numbers, and its modules have the first's modes. It is an Error if it
/// gives another result. What f refers to must live until backward, so capture local variables by value.
/// All that f uses gets its gradient, whether `inputs` lists it or not.
Variable recompute(const std::function<Variable()>& f, std::vector<Variable> inputs = {});

/// True in that second run. A layer that updates a buffer, as a batch norm does, must not do so again.
bool is_recomputing();

namespace detail {

/// `mode`, unless this is a second run: then it is what the same call gave in the first.
bool as_in_first_run(bool mode);

}  // namespace detail
}  // namespace milgrad
