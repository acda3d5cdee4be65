// The ops of tensor/views.hpp, with gradients.
#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

Variable reshape(const Variable& x, const Shape& shape);
Variable transpose(const Variable& x, Index a = -2, Index b = -1);
Variable slice(const Variable& x, Index axis, Index begin, Index end);
Variable broadcast_to(const Variable& x, const Shape& shape);
Variable concat(const std::vector<Variable>& parts, Index axis = 0);
Variable stack(const std::vector<Variable>& parts, Index axis = 0);

}  // namespace milgrad
