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
  if (const auto fused = fast::LayerNorm::forward(x.value(), epsilon)) {
    return make_op("layer_norm", fused->output(), {x},
                   [op = *fused](const Tensor& dy, InputGrads& grads) { grads.add(0, op.backward(dy)); });
  }
  const Variable centred = x - mean(x, -1, true);
  return centred / sqrt(mean(centred * centred, -1, true) + epsilon);
}

Variable layer_norm(const Variable& x, const Variable& weight, const Variable& bias, double epsilon) {
  const Shape& last = weight.shape();
  require(last.rank() <= x.shape().rank() && bias.shape() == last &&
              std::equal(last.begin(), last.end(), x.shape().end() - last.rank()),
          "layer_norm: weight {} and bias {} must both have the last axes of the input {}", last,
          bias.shape(), x.shape());
  return reshape(layer_norm(reshape(x, {-1, last.count()}), epsilon), x.shape()) * weight + bias;
}

}  // namespace milgrad
