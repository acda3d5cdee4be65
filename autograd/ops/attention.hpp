#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// softmax(q k' / sqrt(D)) v.  q: [..., Kq, D], k: [..., K, D], v: [..., K, Dv] -> [..., Kq, Dv]
Variable attention(const Variable& q, const Variable& k, const Variable& v);

}  // namespace milgrad
