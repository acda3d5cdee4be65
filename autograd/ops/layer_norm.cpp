#include <milgrad/autograd/ops/layer_norm.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/pointwise.hpp>
#include <milgrad/autograd/ops/rearrange.hpp>
#include <milgrad/autograd/ops/reductions.hpp>
#include <milgrad/tensor/kernels/fast.hpp>

namespace milgrad {

Variable layer_norm(const Variable& x, double epsilon) {
  require(x.shape().rank() >= 1 && epsilon >= 0,
          "layer_norm: needs an axis, and an epsilon of at least 0, not {} and {}", x.shape(), epsilon);
  const auto plain = [epsilon](const Variable& input) {
    const Variable centred = input - mean(input, -1, true);
    return centred / sqrt(mean(centred * centred, -1, true) + epsilon);
  };
  const auto fused = fast::LayerNorm::forward(x.value(), epsilon);
  if (!fused) return plain(x);
  return record_op(
      "layer_norm", fused->output(), {x}, [op = *fused, plain]<class T>(const T& dy, auto& grads) {
        if constexpr (std::same_as<T, Tensor>) {
          grads.add(0, op.backward(dy));
        } else {  // x is not kept, but x less its mean has the same output and the same derivatives
          grads.add_through(plain(grads.input(0, op.centred())), dy);
        }
      });
}

Variable layer_norm(const Variable& x, const Variable& weight, const Variable& bias, double epsilon) {
  const Shape& last = weight.shape();
  require(last.rank() <= x.shape().rank() && bias.shape() == last &&
              std::equal(last.begin(), last.end(), x.shape().end() - last.rank()),
          "layer_norm: weight {} and bias {} must both have the last axes of the input {}", last,
          bias.shape(), x.shape());
  detail::require_one_dtype("layer_norm", {x.dtype(), weight.dtype(), bias.dtype()});
  return reshape(layer_norm(reshape(x, {-1, last.count()}), epsilon), x.shape()) * weight + bias;
}

}  // namespace milgrad
