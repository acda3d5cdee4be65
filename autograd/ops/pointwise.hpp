// Functions of one element at a time.
#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

Variable exp(const Variable& x);
Variable log(const Variable& x);
Variable log1p(const Variable& x);
Variable erf(const Variable& x);
Variable floor(const Variable& x);
Variable sign(const Variable& x);
Variable sqrt(const Variable& x);
Variable pow(const Variable& x, double exponent);
Variable sin(const Variable& x);
Variable cos(const Variable& x);
Variable relu(const Variable& x);
Variable tanh(const Variable& x);
Variable sigmoid(const Variable& x);

/// Zeroes each element with probability `rate`, and scales the rest by 1 / (1 - rate).
Variable dropout(const Variable& x, double rate);

}  // namespace milgrad
