#include <milgrad/autograd/ops/attention.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/products.hpp>
#include <milgrad/autograd/ops/rearrange.hpp>
#include <milgrad/autograd/ops/reductions.hpp>

namespace milgrad {

Variable attention(const Variable& q, const Variable& k, const Variable& v) {
  require(std::min({q.shape().rank(), k.shape().rank(), v.shape().rank()}) >= 2 && q.size(-1) == k.size(-1) &&
              k.size(-2) == v.size(-2),
          "attention: needs q [..., Kq, D], k [..., K, D] and v [..., K, Dv], not {}, {} and {}", q.shape(),
          k.shape(), v.shape());
  return matmul(softmax(matmul(q / std::sqrt(q.size(-1)), transpose(k)), -1), v);
}

}  // namespace milgrad
