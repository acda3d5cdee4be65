#include <milgrad/autograd/ops/images.hpp>

#include <milgrad/autograd/ops/axes.hpp>
#include <milgrad/autograd/ops/derivatives.hpp>
#include <milgrad/tensor/kernels/fast.hpp>
#include <milgrad/tensor/matmul.hpp>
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
  return reshape(total,
                 {dy.size(1), x.size(1) / patches.groups, patches.kernel.height, patches.kernel.width});
}

// For `grad`, those two are ops as well. The number sum(dy conv2d(x, weight)) is linear in each of its three
// tensors, and its three gradients are conv2d and these two. So the derivatives of each are the other two.

template <class T>
T convolve(const Patches& p, const T& x, const T& weight) {
  return conv2d(x, weight, T(), p.stride, p.padding, p.dilation, p.groups);
}

Variable conv2d_dfilters(const Patches& patches, const Variable& x, const Variable& dy);

Variable conv2d_dx(const Patches& patches, const Variable& weight, const Variable& dy) {
  return record_op("conv2d_dx", conv2d_dx(patches, weight.value(), dy.value()), {weight, dy},
                   [patches, w = weight.value(), dy = dy.value()](const auto& g, auto& grads) {
                     if (grads.wants(0)) grads.add(0, conv2d_dfilters(patches, g, grads.input(1, dy)));
                     if (grads.wants(1)) grads.add(1, convolve(patches, g, grads.input(0, w)));
                   });
}

Variable conv2d_dfilters(const Patches& patches, const Variable& x, const Variable& dy) {
  return record_op("conv2d_dfilters", conv2d_dfilters(patches, x.value(), dy.value()), {x, dy},
                   [patches, x = x.value(), dy = dy.value()](const auto& g, auto& grads) {
                     if (grads.wants(0)) grads.add(0, conv2d_dx(patches, g, grads.input(1, dy)));
                     if (grads.wants(1)) grads.add(1, convolve(patches, grads.input(0, x), g));
                   });
}

/// dx = dy at each window's first maximum
Variable max_pool(const char* name, const Variable& x, const Windows& windows) {
  return record_op(name, windows.max(x.value()), {x}, [windows, x = x.value()](const auto& dy, auto& grads) {
    auto route = [windows, pixels = grads.constant(x)](const Tensor& t, bool back) {
      return back ? windows.pick(t, pixels) : windows.route(t, pixels);
    };
    grads.add(0, detail::linear_op("max_unpool", dy, std::move(route)));
  });
}

/// dx = dy / the window's area
Variable avg_pool(const char* name, const Variable& x, const Windows& windows) {
  return detail::linear_op(name, x, [windows](const Tensor& t, bool back) {
    return back ? windows.spread(t) : windows.average(t);
  });
}

/// x with a border of zeros. Each window must still hold a pixel of x.
Variable with_border(const Variable& x, Size2d size, Size2d padding) {
  if (padding == 0) return x;
  require(x.rank() == 4 && 2 * padding.height <= size.height && 2 * padding.width <= size.width,
          "pooling: needs input [N, C, H, W], not {}, and a padding of at most half the window", x.shape());
  return pad(pad(x, 2, padding.height, padding.height), 3, padding.width, padding.width);
}

}  // namespace

/// dx = dy
Variable channels_last(const Variable& x) {
  require(x.rank() == 4, "channels_last: needs input [N, C, H, W], not {}", x.shape());
  Tensor y = detail::channels_first(Tensor::empty(detail::pixels_first(x.value()).shape(), x.dtype()));
  y.assign(x.value());
  return record_op("channels_last", y, {x}, [](const auto& dy, auto& grads) { grads.add(0, dy); });
}

Variable conv2d(const Variable& x, const Variable& weight, const Variable& bias, Size2d stride,
                Size2d padding) {
  return conv2d(x, weight, bias, stride, padding, 1, 1);
}

Variable conv2d(const Variable& x, const Variable& weight, const Variable& bias, Size2d stride,
                Size2d padding, Size2d dilation, Index groups) {
  const Tensor y = conv2d(x.value(), weight.value(), bias.value(), stride, padding, dilation, groups);
  const Patches patches(x.shape(), weight.shape(), {y.size(1)}, stride, padding, dilation, groups);
  return record_op("conv2d", y, {x, weight, bias},
                   [patches, x = x.value(), w = weight.value()](const auto& dy, auto& grads) {
                     if (grads.wants(0)) grads.add(0, conv2d_dx(patches, grads.input(1, w), dy));
                     if (grads.wants(1)) grads.add(1, conv2d_dfilters(patches, grads.input(0, x), dy));
                     if (grads.wants(2)) grads.add(2, sum(dy, {0, 2, 3}));
                   });
}

Variable max_pool2d(const Variable& x, Size2d size, Size2d stride, Size2d padding) {
  return max_pool("max_pool2d", x, Windows::fixed(x.shape(), size, stride, padding));
}

Variable avg_pool2d(const Variable& x, Size2d size, Size2d stride, Size2d padding) {
  const Variable padded = with_border(x, size, padding);
  return avg_pool("avg_pool2d", padded, Windows::fixed(padded.shape(), size, stride));
}

Variable adaptive_max_pool2d(const Variable& x, Size2d output) {
  return max_pool("adaptive_max_pool2d", x, Windows::adaptive(x.shape(), output));
}

Variable adaptive_avg_pool2d(const Variable& x, Size2d output) {
  return avg_pool("adaptive_avg_pool2d", x, Windows::adaptive(x.shape(), output));
}

}  // namespace milgrad
