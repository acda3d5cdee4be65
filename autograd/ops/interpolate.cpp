// Each axis is resized by itself: a new pixel is a weighted sum of the old ones near it.
#include <milgrad/autograd/ops/interpolate.hpp>

#include <cmath>

#include <milgrad/autograd/ops/derivatives.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad {
namespace {

/// y[to] += weight x[from]
struct ResizeTap {
  Index to, from;
  double weight;
};

/// Keys's cubic, whose slope at a distance of 1 is a.
double cubic_weight(double distance, double a) {
  const double d = std::abs(distance);
  if (d < 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

/// Without antialiasing, the border's pixels repeat outwards. With it, the filter is as wide as a new pixel,
/// and leaves out what lies beyond the border.
std::vector<ResizeTap> resize_taps(Index before, Index after, const InterpolateOptions& options) {
  const bool is_cubic = options.mode == "bicubic";
  const double scale = double(before) / double(after);
  const double width = options.antialias ? std::max(1.0, scale) : 1, reach = (is_cubic ? 2 : 1) * width;
  std::vector<ResizeTap> taps;
  for (Index to = 0; to < after; ++to) {
    if (options.mode == "nearest") {
      taps.push_back({to, std::min(before - 1, Index(float(to) * float(scale))), 1});  // PyTorch's rounding
      continue;
    }
    const double centre = (double(to) + 0.5) * scale - 0.5;
    const std::size_t first = taps.size();
    double total = 0;
    for (auto from = Index(std::floor(centre - reach)) + 1; double(from) < centre + reach; ++from) {
      const Index inside = std::clamp<Index>(from, 0, before - 1);
      if (options.antialias && from != inside) continue;
      const double distance = (double(from) - centre) / width;
      const double slope = options.antialias ? -0.5 : -0.75;  // Pillow's, and OpenCV's
      taps.push_back({to, inside, is_cubic ? cubic_weight(distance, slope) : 1 - std::abs(distance)});
      total += taps.back().weight;
    }
    for (std::size_t i = first; i < taps.size(); ++i) taps[i].weight /= total;
  }
  return taps;
}

/// Gives an axis a new length. x is seen as [outer, axis, inner]. With `back`, each tap runs the other way.
Tensor apply_taps(const Tensor& x, Index axis, Index length, const std::vector<ResizeTap>& taps, bool back) {
  if (axis == 3)
    return transpose(apply_taps(transpose(x), 2, length, taps, back)).contiguous();  // for long inner loops
  const Tensor input = x.contiguous();
  Tensor y = Tensor::zeros(x.shape().with(axis, length), x.dtype());
  const Index inner = detail::row_major_strides(x.shape())[axis];
  const Index x_step = x.size(axis) * inner, y_step = length * inner;
  with_dtype(x.dtype(), [&]<class T>(T) {
    const T* pixels = input.data<T>();
    T* sums = y.mutable_data<T>();
    detail::parallel_for(x.count() / x_step, detail::grain_for(x_step + y_step), [&](Index begin, Index end) {
      for (Index outer = begin; outer < end; ++outer) {
        for (const ResizeTap& tap : taps) {
          const T* from = pixels + outer * x_step + (back ? tap.to : tap.from) * inner;
          T* to = sums + outer * y_step + (back ? tap.from : tap.to) * inner;
          for (Index i = 0; i < inner; ++i) to[i] += T(tap.weight) * from[i];
        }
      }
    });
  });
  return y;
}

Variable resize_axis(const Variable& x, Index axis, Index after, const InterpolateOptions& options) {
  const Index before = x.size(axis);
  if (before == after) return x;
  return detail::linear_op("interpolate", x,
                           [=, taps = resize_taps(before, after, options)](const Tensor& t, bool back) {
                             return apply_taps(t, axis, back ? before : after, taps, back);
                           });
}

}  // namespace

Variable interpolate(const Variable& x, Size2d size, const InterpolateOptions& options) {
  require(x.rank() == 4 && std::min(size.height, size.width) >= 1,
          "interpolate: needs input [N, C, H, W] and a size of at least 1, not {} and {}x{}", x.shape(),
          size.height, size.width);
  require(options.mode == "bilinear" || options.mode == "bicubic" || options.mode == "nearest",
          "interpolate: there is no mode '{}'; there are: nearest, bilinear, bicubic", options.mode);
  require(!options.antialias || options.mode != "nearest",
          "interpolate: antialias needs the mode bilinear or bicubic");
  return resize_axis(resize_axis(x, 2, size.height, options), 3, size.width, options);
}

Tensor interpolate(const Tensor& x, Size2d size, const InterpolateOptions& options) {
  return interpolate(Variable(x), size, options).value();
}

}  // namespace milgrad
