#include <milgrad/autograd/ops/images.hpp>

#include <milgrad/autograd/ops/pointwise.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/kernels/fast.hpp>
#include <milgrad/tensor/matmul.hpp>
#include <milgrad/tensor/reduce.hpp>
#include <milgrad/tensor/windows.hpp>

namespace milgrad {
namespace {

using detail::Patches, detail::Windows;

/// Image n's dy, as [groups, O / groups, H' W']
Tensor maps_of(const Tensor& dy, Index n, Index groups) {
  return reshape(slice(dy, 0, n, n + 1), {groups, dy.size(1) / groups, -1});
}

/// For each image, y = filters unfold(x) + bias. So dx = fold(filters' dy),
Tensor conv2d_dx(const Patches& patches, const Tensor& weight, const Tensor& dy) {
  if (auto dx = fast::conv2d_dx(patches, weight, dy)) return *dx;
  const Tensor filters = reshape(weight, {patches.groups, weight.size(0) / patches.groups, -1});
  std::vector<Tensor> dx(dy.size(0));
  for (Index n = 0; n < dy.size(0); ++n)
    dx[n] = patches.fold(matmul(transpose(filters), maps_of(dy, n, patches.groups)));
  return concat(dx);
}

/// and dfilters = dy unfold(x)', summed over the images.
Tensor conv2d_dfilters(const Patches& patches, const Tensor& x, const Tensor& dy) {
  if (auto dweight = fast::conv2d_dweight(patches, x, dy)) return *dweight;
  Tensor total = scalar_like(dy, 0);
  for (Index n = 0; n < dy.size(0); ++n)
    total = total + matmul(maps_of(dy, n, patches.groups), transpose(patches.unfold(x, n)));
  return total;
}

/// dx = dy at each window's first maximum
Variable max_pool(const char* name, const Variable& x, const Windows& windows) {
  return make_op(
      name, windows.max(x.value()), {x},
      [windows, x = x.value()](const Tensor& dy, InputGrads& grads) { grads.add(0, windows.route(dy, x)); });
}

/// dx = dy / the window's area
Variable avg_pool(const char* name, const Variable& x, const Windows& windows) {
  return make_op(name, windows.average(x.value()), {x},
                 [windows](const Tensor& dy, InputGrads& grads) { grads.add(0, windows.spread(dy)); });
}

}  // namespace

Variable conv2d(const Variable& x, const Variable& weight, const Variable& bias, Size2d stride,
                Size2d padding) {
  return conv2d(x, weight, bias, stride, padding, 1, 1);
}

Variable conv2d(const Variable& x, const Variable& weight, const Variable& bias, Size2d stride,
                Size2d padding, Size2d dilation, Index groups) {
  const Patches patches(x.shape(), weight.shape(), bias.shape(), stride, padding, dilation, groups);
  const Tensor y = conv2d(x.value(), weight.value(), bias.value(), stride, padding, dilation, groups);
  return make_op("conv2d", y, {x, weight, bias},
                 [patches, x = x.value(), w = weight.value()](const Tensor& dy, InputGrads& grads) {
                   if (grads.wants(0)) grads.add(0, conv2d_dx(patches, w, dy));
                   if (grads.wants(1)) grads.add(1, reshape(conv2d_dfilters(patches, x, dy), w.shape()));
                   if (grads.wants(2)) grads.add(2, sum(dy, {0, 2, 3}));
                 });
}

Variable max_pool2d(const Variable& x, Size2d size, Size2d stride) {
  return max_pool("max_pool2d", x, Windows::fixed(x.shape(), size, stride));
}

Variable avg_pool2d(const Variable& x, Size2d size, Size2d stride) {
  return avg_pool("avg_pool2d", x, Windows::fixed(x.shape(), size, stride));
}

Variable adaptive_max_pool2d(const Variable& x, Size2d output) {
  return max_pool("adaptive_max_pool2d", x, Windows::adaptive(x.shape(), output));
}

Variable adaptive_avg_pool2d(const Variable& x, Size2d output) {
  return avg_pool("adaptive_avg_pool2d", x, Windows::adaptive(x.shape(), output));
}

Variable conv_relu_pool(const Variable& x, const Variable& weight, const Variable& bias, Size2d padding) {
  const auto fused = fast::ConvReluPool::forward(x.value(), weight.value(), bias.value(), padding);
  if (!fused) return max_pool2d(relu(conv2d(x, weight, bias, 1, padding)), 2);
  return make_op("conv_relu_pool", fused->output(), {x, weight, bias},
                 [op = *fused](const Tensor& dy, InputGrads& grads) {
                   const std::array<Tensor, 3> gradients = op.backward(dy, grads.wants(0));
                   for (std::size_t i = 0; i < 3; ++i) grads.add(i, gradients[i]);
                 });
}

}  // namespace milgrad
