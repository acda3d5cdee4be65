// Kernels on contiguous rows, for one thread.
#pragma once

#include <limits>

#include <milgrad/tensor/kernels/simd.hpp>

namespace milgrad::kernels {

/// [rows, columns] -> [columns]
extern Kernel<void(Reduction reduction, const float* x, Index rows, Index columns, double* totals)>
    reduce_rows;

extern Kernel<void(const float* x, float* y, Index count)> softmax_row;
/// dx = y (dy - sum(dy y))
extern Kernel<void(const float* y, const float* dy, float* dx, Index count)> softmax_row_gradient;

/// Of a softmax that meets its scores a block at a time: their maximum, and the sum of exp(score - top).
struct RunningSoftmax {
  float top = std::numeric_limits<float>::lowest(), total = 0;
};
/// scores = exp(scores - the new top). Returns the factor by which the earlier ones shrink.
extern Kernel<float(RunningSoftmax& so_far, float* scores, Index count)> absorb_scores;
/// Turns scores into their weights, and the weights' gradient into the scores'. `mean` is sum(dweights
/// weights) over the whole row.
extern Kernel<void(RunningSoftmax whole, float mean, float* scores, float* dweights, Index count)>
    recall_weights;

/// y = (x - mean) factor. Returns the factor, 1 / sqrt(variance + epsilon).
extern Kernel<float(const float* x, double epsilon, float* y, Index count)> normalize_row;
/// dx = (dy - mean(dy) - y mean(dy y)) factor
extern Kernel<void(const float* y, float factor, const float* dy, float* dx, Index count)>
    normalize_row_gradient;

}  // namespace milgrad::kernels
