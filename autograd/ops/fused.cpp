#include <milgrad/autograd/ops/fused.hpp>

#include <milgrad/autograd/ops/comparisons.hpp>
#include <milgrad/autograd/ops/derivatives.hpp>
#include <milgrad/autograd/ops/images.hpp>
#include <milgrad/autograd/ops/products.hpp>
#include <milgrad/tensor/kernels/fast.hpp>

namespace milgrad {
namespace {

using Inputs = std::vector<Variable>;

/// plain(inputs), or the kernel's result if it has one. A kernel's gradients have no graph, so `grad` goes
/// through the plain ops.
template <class Plain>
Variable fused_op(const char* name, const Inputs& inputs, Plain plain, std::optional<fast::Fused> kernel) {
  if (!kernel) return plain(inputs);
  const Tensor y = kernel->output;
  return record_op(name, y, inputs, [op = std::move(*kernel), plain]<class T>(const T& dy, auto& grads) {
    if constexpr (std::same_as<T, Tensor>) {
      std::vector<Tensor> gradients = op.gradients(dy, grads.wants(0));
      for (std::size_t i = 0; i < gradients.size(); ++i) grads.add(i, std::move(gradients[i]));
    } else {
      Inputs again;
      for (const Tensor& saved : op.inputs()) again.push_back(grads.input(again.size(), saved));
      grads.add_through(plain(again), dy);
    }
  });
}

/// A softmax over the keys that the mask allows, and 0 for the others.
Variable masked_softmax(const Variable& scores, const Tensor& mask) {
  require(max(mask * (mask - 1) != 0).item() == 0 && max(mask).item() == 1,
          "attention: the mask must be 1 where a query may see a key, and 0 elsewhere; for one that is "
          "added to the scores, pass `mask == 0`");
  const Tensor sees_a_key = max(mask, -1, true).to(scores.dtype());
  const Tensor hidden = (mask == 0).to(scores.dtype()) * sees_a_key;  // a row of -inf would give NaN
  return softmax(masked_fill(scores, hidden, -HUGE_VAL), -1) * sees_a_key;
}

}  // namespace

Variable conv_relu_pool(const Variable& x, const Variable& weight, const Variable& bias, Size2d padding) {
  const auto plain = [=](const Inputs& in) {
    return max_pool2d(relu(conv2d(in[0], in[1], in[2], 1, padding)), 2);
  };
  const Tensor b = detail::bias_for(x.value(), weight.value(), bias.value());
  return fused_op("conv_relu_pool", {x, weight, bias}, plain,
                  fast::conv_relu_pool(x.value(), weight.value(), b, padding));
}

Variable layer_norm(const Variable& x, double epsilon) {
  require(x.rank() >= 1 && epsilon >= 0,
          "layer_norm: needs an axis, and an epsilon of at least 0, not {} and {}", x.shape(), epsilon);
  const auto plain = [=](const Inputs& in) {
    const Variable centred = in[0] - mean(in[0], -1, true);
    return centred / sqrt(mean(centred * centred, -1, true) + epsilon);
  };
  return fused_op("layer_norm", {x}, plain, fast::layer_norm(x.value(), epsilon));
}

Variable layer_norm(const Variable& x, const Variable& weight, const Variable& bias, double epsilon) {
  const Shape& last = weight.shape();
  require(last.rank() <= x.rank() && bias.shape() == last &&
              std::equal(last.begin(), last.end(), x.shape().end() - last.rank()),
          "layer_norm: weight {} and bias {} must both have the last axes of the input {}", last,
          bias.shape(), x.shape());
  detail::require_one_dtype("layer_norm", {x.dtype(), weight.dtype(), bias.dtype()});
  return reshape(layer_norm(reshape(x, {-1, last.count()}), epsilon), x.shape()) * weight + bias;
}

Variable attention(const Variable& q, const Variable& k, const Variable& v, const Tensor& mask) {
  require(
      std::min({q.rank(), k.rank(), v.rank()}) >= 2 && q.size(-1) == k.size(-1) && k.size(-2) == v.size(-2),
      "attention: needs q [..., Kq, D], k [..., K, D] and v [..., K, Dv], not {}, {} and {}", q.shape(),
      k.shape(), v.shape());
  detail::require_one_dtype("attention", {q.dtype(), k.dtype(), v.dtype()});
  const auto plain = [](const Inputs& in) {
    return matmul(softmax(matmul(in[0], transpose(in[1])), -1), in[2]);
  };
  const Variable scaled = q / std::sqrt(q.size(-1));
  if (mask.defined()) return matmul(masked_softmax(matmul(scaled, transpose(k)), mask), v);
  return fused_op("attention", {scaled, k, v}, plain, fast::attention(scaled.value(), k.value(), v.value()));
}

}  // namespace milgrad
