// Ops that are made of others, and that a kernel computes in one go where it applies.
#pragma once

#include <milgrad/autograd/variable.hpp>
#include <milgrad/tensor/convolution.hpp>

namespace milgrad {

/// max_pool2d(relu(conv2d(x, weight, bias, 1, padding)), 2), several times faster. Sequential picks it.
Variable conv_relu_pool(const Variable& x, const Variable& weight, const Variable& bias, Size2d padding = 0);

/// (x - mean) / sqrt(variance + epsilon) over the last axis.
Variable layer_norm(const Variable& x, double epsilon = 1e-5);
/// In PyTorch, a whole number in that place is the width.
Variable layer_norm(const Variable& x, int) = delete;    // write layer_norm(x), or an epsilon such as 1e-6
Variable layer_norm(const Variable& x, Index) = delete;  // write layer_norm(x), or an epsilon such as 1e-6
/// The same over as many last axes as `weight` has, then times `weight` and plus `bias`.
Variable layer_norm(const Variable& x, const Variable& weight, const Variable& bias, double epsilon = 1e-5);

/// softmax(q k' / sqrt(D)) v.  q: [..., Kq, D], k: [..., K, D], v: [..., K, Dv] -> [..., Kq, Dv]
/// In float32 it never holds the [Kq, K] weights, so its memory grows only as its inputs do.
/// `grad` does hold them, and so does a mask. That broadcasts to [..., Kq, K], and is 1 where a query may see
/// a key and 0 elsewhere. A query that sees no key gives 0.
Variable attention(const Variable& q, const Variable& k, const Variable& v, const Tensor& mask = {});

}  // namespace milgrad
