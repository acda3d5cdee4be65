// The cross-entropies are computed from logits: a probability would round to 0 or 1 and lose the gradient.
// Each is the mean over the rows, every row times its `weights` entry if those are given. A row of weight 0
// may hold anything.
#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// logits: [rows] or [rows, 1]; labels: 0 or 1
Variable binary_cross_entropy(const Variable& logits, const std::vector<int>& labels,
                              const std::vector<double>& weights = {});

/// logits: [rows, classes]; labels: from 0 to classes - 1
Variable cross_entropy(const Variable& logits, const std::vector<int>& labels,
                       const std::vector<double>& weights = {});

/// The mean of (x - target)^2. The shapes must be equal: [n] and [n, 1] would broadcast to all pairs.
Variable mse(const Variable& x, const Variable& target);

}  // namespace milgrad
