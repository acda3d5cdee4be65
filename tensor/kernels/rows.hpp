// Kernels on contiguous rows, for one thread.
#pragma once

#include <limits>

#include <milgrad/tensor/kernels/simd.hpp>

namespace milgrad::kernels {

/// [rows, columns] -> [columns]
void reduce_rows(Reduction reduction, const float* x, Index rows, Index columns, double* totals);

void softmax_row(const float* x, float* y, Index count);
/// dx = y (dy - sum(dy y))
void softmax_row_gradient(const float* y, const float* dy, float* dx, Index count);

/// Of a softmax that meets its scores a block at a time: their maximum, and the sum of exp(score - top).
struct RunningSoftmax {
  float top = std::numeric_limits<float>::lowest(), total = 0;
};
/// scores = exp(scores - the new top). Returns the factor by which the earlier ones shrink.
float absorb_scores(RunningSoftmax& so_far, float* scores, Index count);
/// Turns scores into their weights, and the weights' gradient into the scores'. `mean` is sum(dweights
/// weights) over the whole row.
void recall_weights(RunningSoftmax whole, float mean, float* scores, float* dweights, Index count);

/// y = (x - mean) factor. Returns the factor, 1 / sqrt(variance + epsilon).
float normalize_row(const float* x, double epsilon, float* y, Index count);
/// dx = (dy - mean(dy) - y mean(dy y)) factor
void normalize_row_gradient(const float* y, float factor, const float* dy, float* dx, Index count);

}  // namespace milgrad::kernels
