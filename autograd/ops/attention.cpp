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
  detail::require_one_dtype("attention", {q.dtype(), k.dtype(), v.dtype()});
  const auto plain = [](const Variable& queries, const Variable& keys, const Variable& values) {
    return matmul(softmax(matmul(queries, transpose(keys)), -1), values);
  };
  const Variable scaled = q / std::sqrt(q.size(-1));
  const auto fused = fast::Attention::forward(scaled.value(), k.value(), v.value());
  if (!fused) return plain(scaled, k, v);
  return record_op("attention", fused->output(), {scaled, k, v},
                   [op = *fused, plain]<class T>(const T& dy, auto& grads) {
                     if constexpr (std::same_as<T, Tensor>) {
                       std::array<Tensor, 3> gradients = op.backward(dy);
                       for (std::size_t i = 0; i < 3; ++i) grads.add(i, std::move(gradients[i]));
                     } else {
                       const auto input = [&](std::size_t i) { return grads.input(i, op.input(i)); };
                       grads.add_through(plain(input(0), input(1), input(2)), dy);
                     }
                   });
}

}  // namespace milgrad
