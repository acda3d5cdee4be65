// A convolution of images that lie with their channels last. Its result lies so too, as the tiles make it, so
// nothing is transposed on the way through a network. The weights are packed once.
#include <atomic>
#include <optional>

#include <milgrad/tensor/kernels/packed_weights.hpp>
#include <milgrad/tensor/kernels/winograd.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::kernels {
namespace {

/// Of Winograd's squares. On maps too small for it, skipping the zeros saves more than squares of 2 x 2.
constexpr Index side = 4;

/// x: [N, H, W, C], as the part at `corner` of images of `size` that are 0 elsewhere.
Tensor framed(const Tensor& x, Size2d corner, Size2d size) {
  if (size == Size2d(x.size(1), x.size(2))) return x;
  Tensor all = Tensor::empty({x.size(0), size.height, size.width, x.size(3)});
  const Index height = x.size(1), line = x.size(2) * x.size(3), wide = size.width * x.size(3);
  const Index left = corner.width * x.size(3);
  const float* from = x.data<float>();
  float* to = all.mutable_data<float>();
  parallel_for(x.size(0) * size.height, grain_for(wide), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const Index y = row % size.height - corner.height;
      float* rest = std::fill_n(to + row * wide, left, 0.0F);
      if (y >= 0 && y < height)
        rest = std::copy_n(from + (row / size.height * height + y) * line, line, rest);
      std::fill(rest, to + (row + 1) * wide, 0.0F);
    }
  });
  return all;
}

/// y[pixel, filter] = sum over taps of patch[pixel, tap] weight[tap, filter]
Tensor convolve_patches(const Convolution& s, const Tensor& x, const Tensor& weight, const float* bias) {
  const Index channels = s.channels / s.groups, filters = s.filters / s.groups;
  const auto packed = PackedWeights::of(weight, -s.groups, [&] {
    return reshape(detail::pixels_first(weight), {s.groups, filters, -1});
  });
  const Size2d size(s.image.height + 2 * s.padding.height, s.image.width + 2 * s.padding.width);
  const Tensor padded = framed(x, s.padding, size);
  std::vector<Index> corners, taps;
  for (Index row = 0; row < s.images * s.output.height; ++row) {
    const Index line = row / s.output.height * size.height + row % s.output.height * s.stride.height;
    for (Index column = 0; column < s.output.width; ++column)
      corners.push_back((line * size.width + column * s.stride.width) * s.channels);
  }
  for (Index i = 0; i < s.kernel.height * s.kernel.width; ++i) {
    const Index pixel =
        i / s.kernel.width * s.dilation.height * size.width + i % s.kernel.width * s.dilation.width;
    for (Index c = 0; c < channels; ++c) taps.push_back(pixel * s.channels + c);
  }
  const std::vector<Index> y_rows = steps(std::ssize(corners), s.filters);
  Tensor y = Tensor::empty({s.images, s.output.height, s.output.width, s.filters});
  for (Index g = 0; g < s.groups; ++g) {
    packed->multiply(g, {padded.data<float>() + g * channels, corners.data(), taps.data()},
                     {y.mutable_data<float>() + g * filters, y_rows.data()}, std::ssize(corners),
                     bias + g * filters);
  }
  return y;
}

/// G g G' for each filter and channel: [elements, filters, channels]
Tensor winograd_weights(const Tensor& weight) {
  const Index span = side + 2, filters = weight.size(0), channels = weight.size(1), step = filters * channels;
  const Tensor input = weight.contiguous();
  Tensor all = Tensor::empty({span * span, filters, channels});
  float* to = all.mutable_data<float>();
  const Buffer<float> taps(9 * channels);  // [tap, channel]
  for (Index f = 0; f < filters; ++f) {
    transpose(input.data<float>() + 9 * f * channels, 9, channels, 9, taps.data(), channels);
    winograd::transform(winograd::Transform::taps, side, {taps.data(), 0, 3 * channels, channels},
                        {to + f * channels, 0, span * step, step}, 1, channels);
  }
  return all;
}

/// As in winograd.hpp. Nothing, if the result is not finite.
std::optional<Tensor> convolve_squares(const Convolution& s, const Tensor& x, const Tensor& weight,
                                       const float* bias) {
  using winograd::Transform;
  constexpr Index most_squares = 56;  // at a time
  const auto packed = PackedWeights::of(weight, side, [&] { return winograd_weights(weight); });
  const Index down = 1 + (s.output.height - 1) / side, across = 1 + (s.output.width - 1) / side;
  const Tensor padded = framed(x, s.padding, {side * down + 2, side * across + 2});
  Tensor whole = Tensor::empty({s.images, side * down, side * across, s.filters});
  auto* from = const_cast<float*>(padded.data<float>());  // it is only read
  float* to = whole.mutable_data<float>();
  const Index x_line = padded.size(2) * s.channels, y_line = whole.size(2) * s.filters;
  const Index chunk = std::clamp<Index>(most_squares / across, 1, s.images * down), squares = chunk * across;

  std::atomic<bool> finite = true;
  const Index chunks = 1 + (s.images * down - 1) / chunk;
  parallel_for(chunks, 1 + (1 << 18) / (squares * s.channels * s.filters), [&](Index begin, Index end) {
    const winograd::Elements pixels(side, squares, s.channels), products(side, squares, s.filters);
    const std::vector<Index> rows = steps(squares, pixels.stride), columns = steps(s.channels, 1),
                             product_rows = steps(squares, products.stride);
    for (Index first = begin * chunk; first < end * chunk; first += chunk) {
      const Index count = std::min(chunk, s.images * down - first);
      for (Index row = first; row < first + count; ++row) {
        const winograd::Squares under{from + (side * row + 2 * (row / down)) * x_line, side * s.channels,
                                      x_line, s.channels};
        winograd::transform(Transform::pixels, side, under, pixels.from_row((row - first) * across), across,
                            s.channels);
      }
      for (Index e = 0; e < pixels.count(); ++e) {
        packed->multiply(e, {pixels[e], rows.data(), columns.data()}, {products[e], product_rows.data()},
                         count * across, pixels.bias_of(e, bias));
      }
      for (Index row = first; row < first + count; ++row) {
        const winograd::Squares outputs{to + side * row * y_line, side * s.filters, y_line, s.filters};
        if (!winograd::transform(Transform::outputs, side, products.from_row((row - first) * across), outputs,
                                 across, s.filters))
          finite = false;
      }
    }
  });
  if (!finite) return std::nullopt;
  return slice(slice(whole, 1, 0, s.output.height), 2, 0, s.output.width).contiguous();
}

}  // namespace

Tensor convolve_channels_last(const Convolution& s, const Tensor& x, const Tensor& weight,
                              const float* bias) {
  if (winograd::side_for(s) == side && s.channels % vector_width() == 0 && s.filters % vector_width() == 0) {
    if (auto y = convolve_squares(s, x, weight, bias)) return *y;
  }
  return convolve_patches(s, x, weight, bias);
}

}  // namespace milgrad::kernels
