#include <cmath>

#include <milgrad/datasets/readers/files/bag_files.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad::app {
namespace {

/// Resizes the rows of [..., H, W] to [..., size, W], with a triangle that is as wide as two of the larger
/// pixels: bilinear when enlarging, and with no pixel skipped when shrinking.
Tensor resize_rows(const Tensor& images, Index size) {
  const Index height = images.size(-2), width = images.size(-1);
  if (height == size) return images;
  const Tensor from = images.contiguous();
  Tensor to = Tensor::zeros(images.shape().with(images.rank() - 2, size));
  const double step = double(height) / double(size), radius = std::max(step, 1.0);
  for (Index row = 0; row < size; ++row) {
    const double centre = (double(row) + 0.5) * step - 0.5;
    const Index first = std::max<Index>(0, Index(std::ceil(centre - radius)));
    const Index last = std::min(height - 1, Index(std::floor(centre + radius)));
    const auto weight_of = [&](Index source) { return 1 - std::abs(double(source) - centre) / radius; };
    double total = 0;
    for (Index source = first; source <= last; ++source) total += weight_of(source);
    for (Index plane = 0; plane < from.count() / (height * width); ++plane) {
      float* out = to.mutable_data<float>() + (plane * size + row) * width;
      for (Index source = first; source <= last; ++source) {
        const float* in = from.data<float>() + (plane * height + source) * width;
        const auto weight = float(weight_of(source) / total);
        for (Index x = 0; x < width; ++x) out[x] += weight * in[x];
      }
    }
  }
  return to;
}

/// A margin has the darkest value of the `source`.
Tensor frame_rows(const Tensor& images, Index size, const Tensor& source) {
  const Index spare = size - images.size(-2);
  if (spare <= 0) return slice(images, -2, -spare / 2, -spare / 2 + size);
  const Tensor margin = Tensor::full(images.shape().with(images.rank() - 2, spare), -max(-source).item());
  return slice(concat({margin, images, margin}, -2), -2, spare - spare / 2, spare - spare / 2 + size);
}

/// The longer side gets `size` pixels. The other has a margin of the darkest value at both ends.
Tensor fit_in_square(const Tensor& images, Index size, double height_to_width) {
  const auto pixels = [size](double share) {
    return std::clamp<Index>(std::lround(double(size) * std::min(share, 1.0)), 1, size);
  };
  Tensor result = images;
  for (const double share : {height_to_width, 1 / height_to_width})
    result = transpose(frame_rows(resize_rows(result, pixels(share)), size, images));
  return result;
}

}  // namespace

Tensor framed(const Tensor& images, Index height, Index width) {
  return transpose(frame_rows(transpose(frame_rows(images, height, images)), width, images));
}

Tensor resized(const Tensor& images, Index height, Index width) {
  return transpose(resize_rows(transpose(resize_rows(images, height)), width)).contiguous();
}

Shape imaged_shape(const Shape& images, const Imaging& imaging) {
  if (imaging.resize == 0) return images;
  return images.with(images.rank() - 2, imaging.resize).with(images.rank() - 1, imaging.resize);
}

Tensor apply_imaging(const Tensor& images, const Imaging& imaging, double aspect) {
  Tensor result = images;
  if (imaging.window_width > 0) {
    const auto low = float(imaging.window_centre - imaging.window_width / 2);
    const auto high = float(imaging.window_centre + imaging.window_width / 2);
    result = map(images, [=]<class T>(T value) { return std::clamp<T>(value, low, high); });
  }
  if (imaging.resize > 0)
    result = fit_in_square(result, imaging.resize,
                           imaging.stretch ? 1 : aspect * double(images.size(-2)) / double(images.size(-1)));
  return result.contiguous();
}

}  // namespace milgrad::app
