#include <milgrad/autograd/ops/attention.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/products.hpp>
#include <milgrad/autograd/ops/rearrange.hpp>
#include <milgrad/autograd/ops/reductions.hpp>
#include <milgrad/tensor/kernels/fast.hpp>

namespace milgrad {

Variable attention(const Variable& q, const Variable& k, const Variable& v) {
  require(std::min({q.shape().rank(), k.shape().rank(), v.shape().rank()}) >= 2 && q.size(-1) == k.size(-1) &&
              k.size(-2) == v.size(-2),
          "attention: needs q [..., Kq, D], k [..., K, D] and v [..., K, Dv], not {}, {} and {}", q.shape(),
          k.shape(), v.shape());
  const Variable scaled = q / std::sqrt(q.size(-1));
  const auto fused = fast::Attention::forward(scaled.value(), k.value(), v.value());
  if (!fused) return matmul(softmax(matmul(scaled, transpose(k)), -1), v);
  return make_op("attention", fused->output(), {scaled, k, v},
                 [op = *fused](const Tensor& dy, InputGrads& grads) {
                   std::array<Tensor, 3> gradients = op.backward(dy);
                   for (std::size_t i = 0; i < 3; ++i) grads.add(i, std::move(gradients[i]));
                 });
}

}  // namespace milgrad
