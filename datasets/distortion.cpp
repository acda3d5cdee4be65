#include <milgrad/datasets/distortion.hpp>

#include <cmath>
#include <numbers>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/random.hpp>
#include <milgrad/tensor/reduce.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad {
namespace {

struct Point {
  float x, y;
};

/// Pixel (x, y) of the new image looks at origin + x across + y down in the old one.
struct AffineMap {
  Point origin, across, down;
};

AffineMap random_map(const Distortion& limits, double height, double width, Random& random) {
  const auto within = [&](double limit) { return random.uniform(-limit, limit); };
  const double turns = limits.quarter_turns ? double(random.below(4)) : 0;
  const double sign = limits.mirror && random.below(2) == 1 ? -1 : 1;
  const double angle = (90 * turns + within(limits.degrees)) * std::numbers::pi / 180,
               shear = within(limits.shear);
  const double scale_x = sign * (1 + within(limits.scale)), scale_y = 1 + within(limits.scale);
  const double cos = std::cos(angle), sin = std::sin(angle), centre_x = (width - 1) / 2,
               centre_y = (height - 1) / 2;
  const Point across = {float(cos * scale_x), float(sin * scale_x)};
  const Point down = {float((cos * shear - sin) * scale_y), float((sin * shear + cos) * scale_y)};
  const Point origin = {
      float(centre_x + width * within(limits.shift) - centre_x * across.x - centre_y * down.x),
      float(centre_y + height * within(limits.shift) - centre_x * across.y - centre_y * down.y)};
  return {origin, across, down};
}

float between(float a, float b, float part) { return a + (b - a) * part; }

float bilinear(const float* plane, Index height, Index width, Point at) {
  const float x = std::min(std::max(at.x, 0.0F), float(width - 1)),
              y = std::min(std::max(at.y, 0.0F), float(height - 1));
  const Index left = std::min(Index(x), width - 2), top = std::min(Index(y), height - 2);
  const float *corner = plane + top * width + left, across = x - float(left);
  return between(between(corner[0], corner[1], across), between(corner[width], corner[width + 1], across),
                 y - float(top));
}

}  // namespace

Tensor distort(const Tensor& images, const Distortion& limits) {
  require(images.rank() == 4 && std::min(images.size(2), images.size(3)) >= 2,
          "distort: needs images [K, C, H, W] of at least 2x2, not {}", images.shape());
  const Index channels = images.size(1), height = images.size(2), width = images.size(3);
  std::vector<AffineMap> maps(images.size(0));
  for (AffineMap& one : maps) one = random_map(limits, double(height), double(width), generator());

  const Tensor source = images.contiguous();
  Tensor result = Tensor::empty(images.shape());
  const float* from = source.data<float>();
  float* to = result.mutable_data<float>();
  kernels::parallel_for(images.size(0) * channels, 1, [&](Index begin, Index end) {
    for (Index plane = begin; plane < end; ++plane) {
      const AffineMap m = maps[plane / channels];
      float* pixel = to + plane * height * width;
      for (Index y = 0; y < height; ++y) {
        for (Index x = 0; x < width; ++x) {
          const Point at = {m.origin.x + float(x) * m.across.x + float(y) * m.down.x,
                            m.origin.y + float(x) * m.across.y + float(y) * m.down.y};
          *pixel++ = bilinear(from + plane * height * width, height, width, at);
        }
      }
    }
  });
  if (limits.stain == 0) return result;
  const Tensor centred = result - mean(result, {0, 2, 3}, true),
               deviation = sqrt(mean(centred * centred, {0, 2, 3}, true));
  const Tensor contrast = limits.stain * randn(deviation.shape()),
               brightness = limits.stain * randn(deviation.shape());
  return result + contrast * centred + brightness * deviation;
}

}  // namespace milgrad
