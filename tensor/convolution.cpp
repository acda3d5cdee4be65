#include <milgrad/tensor/convolution.hpp>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/kernels/fast.hpp>
#include <milgrad/tensor/matmul.hpp>

namespace milgrad {
namespace {

/// Calls visit(position in the columns, position in the image) for each pixel of each patch, but the padding.
template <class Visit>
void for_each_patch_pixel(const detail::Patches p, Visit visit) {
  for (Index tap = 0; tap < p.channels * p.kernel.height * p.kernel.width; ++tap) {
    const Index kx = tap % p.kernel.width, ky = tap / p.kernel.width % p.kernel.height;
    const Index channel = tap / (p.kernel.width * p.kernel.height);
    for (Index oy = 0; oy < p.output.height; ++oy) {
      const Index y = oy * p.stride.height + ky * p.dilation.height - p.padding.height;
      if (y < 0 || y >= p.image.height) continue;
      for (Index ox = 0; ox < p.output.width; ++ox) {
        const Index x = ox * p.stride.width + kx * p.dilation.width - p.padding.width;
        if (x < 0 || x >= p.image.width) continue;
        visit((tap * p.output.height + oy) * p.output.width + ox,
              (channel * p.image.height + y) * p.image.width + x);
      }
    }
  }
}

}  // namespace

detail::Patches::Patches(const Shape& x, const Shape& weight, const Shape& bias, Size2d step, Size2d border,
                         Size2d spacing, Index parts)
    : groups(parts), stride(step), padding(border), dilation(spacing) {
  require(std::min({stride.height, stride.width, dilation.height, dilation.width, groups}) >= 1 &&
              std::min(padding.height, padding.width) >= 0,
          "conv2d: the stride, the dilation and the groups must be at least 1, and the padding at least 0");
  require(x.rank() == 4 && weight.rank() == 4 && x[1] == weight[1] * groups && bias == Shape{weight[0]},
          "conv2d: needs input [N, C, H, W], weight [O, C{}, kh, kw] and bias [O], not {}, {} and {}",
          groups == 1 ? "" : " / groups", x, weight, bias);
  require(weight[0] % groups == 0, "conv2d: {} filters do not divide into {} groups", weight[0], groups);
  channels = x[1];
  image = {x[2], x[3]};
  kernel = {weight[2], weight[3]};
  const Size2d span((kernel.height - 1) * dilation.height + 1, (kernel.width - 1) * dilation.width + 1);
  const Size2d room(x[2] + 2 * padding.height - span.height, x[3] + 2 * padding.width - span.width);
  require(room.height >= 0 && room.width >= 0, "conv2d: kernel {} is larger than the padded input {}", weight,
          x);
  output = {room.height / stride.height + 1, room.width / stride.width + 1};
}

Tensor detail::pixels_first(const Tensor& x) { return transpose(transpose(x, 1, 2), 2, 3); }
Tensor detail::channels_first(const Tensor& x) { return transpose(transpose(x, 2, 3), 1, 2); }

Tensor detail::bias_for(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  require_one_dtype("conv2d", {x.dtype(), weight.dtype(), (bias.defined() ? bias : x).dtype()});
  return bias.defined() ? bias : Tensor::zeros({weight.size(0)}, weight.dtype());
}

Tensor detail::Patches::unfold(const Tensor& x, Index n) const {
  const Tensor picture = slice(x, 0, n, n + 1).contiguous();
  const Index taps = channels / groups * kernel.height * kernel.width;
  Tensor columns = Tensor::zeros({groups, taps, output.height * output.width}, x.dtype());
  with_dtype(x.dtype(), [&]<class T>(T) {
    const T* from = picture.data<T>();
    T* to = columns.mutable_data<T>();
    for_each_patch_pixel(*this, [=](Index column, Index pixel) { to[column] = from[pixel]; });
  });
  return columns;
}

Tensor detail::Patches::fold(const Tensor& columns) const {
  Tensor picture = Tensor::zeros({1, channels, image.height, image.width}, columns.dtype());
  with_dtype(columns.dtype(), [&]<class T>(T) {
    const T* from = columns.data<T>();
    T* to = picture.mutable_data<T>();
    for_each_patch_pixel(*this, [=](Index column, Index pixel) { to[pixel] += from[column]; });
  });
  return picture;
}

Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias, Size2d stride, Size2d padding) {
  return conv2d(x, weight, bias, stride, padding, 1, 1);
}

Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& any_bias, Size2d stride, Size2d padding,
              Size2d dilation, Index groups) {
  const Tensor bias = detail::bias_for(x, weight, any_bias);
  const detail::Patches patches(x.shape(), weight.shape(), bias.shape(), stride, padding, dilation, groups);
  if (auto y = fast::conv2d(patches, x, weight, bias)) return *y;
  const Tensor filters = reshape(weight, {groups, weight.size(0) / groups, -1});
  const Tensor offsets = reshape(bias, {groups, -1, 1});
  std::vector<Tensor> maps;
  maps.reserve(x.size(0));
  for (Index n = 0; n < x.size(0); ++n) maps.push_back(matmul(filters, patches.unfold(x, n)) + offsets);
  return reshape(concat(maps), {x.size(0), weight.size(0), patches.output.height, patches.output.width});
}

}  // namespace milgrad
