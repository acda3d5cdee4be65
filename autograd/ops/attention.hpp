#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// softmax(q k' / sqrt(D)) v.  q: [..., Kq, D], k: [..., K, D], v: [..., K, Dv] -> [..., Kq, Dv]
/// In float32 it never holds the [Kq, K] weights, so its memory grows only as its inputs do.
/// `grad` does hold them.
Variable attention(const Variable& q, const Variable& k, const Variable& v);

}  // namespace milgrad
