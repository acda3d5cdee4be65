#pragma once

#include <milgrad/autograd/variable.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad {

Variable sum(const Variable& x, const Axes& axes = {}, bool keep = false);
Variable sum_to(const Variable& x, const Shape& shape);
Variable mean(const Variable& x, const Axes& axes = {}, bool keep = false);
/// On a tie, the whole gradient goes to the first maximum.
Variable max(const Variable& x, const Axes& axes = {}, bool keep = false);
Variable logsumexp(const Variable& x, const Axes& axes = {}, bool keep = false);
Variable softmax(const Variable& x, Index axis);
Variable log_softmax(const Variable& x, Index axis);

}  // namespace milgrad
