#include <cmath>
#include <cstring>
#include <limits>

#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/tensor/runtime/buffer.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::app {

Tensor Raster::crop(Index x, Index y, const Shape& size) const {
  const Index pixel = channels * type.bytes, run = size[2] * pixel;
  const kernels::Buffer<char> part(size[1] * run);
  for (Index row = 0; row < size[1]; ++row)
    std::memcpy(&part[row * run], &bytes[(y + row) * row_bytes() + x * pixel], run);
  const Tensor pixels = io::decode_numbers(part.data(), type, {size[1] * size[2], channels}, DType::float32);
  return reshape(broadcast_to(transpose(pixels), {size[0], size[1] * size[2]}), size);
}

Picture Raster::picture(Index most) const {
  const Index step = (std::max(width, height) + most - 1) / most;
  const auto for_each_value = [&](const auto& visit) {
    for (Index y = 0; y < height; y += step) {
      const Tensor row = crop(0, y, {channels, 1, width}).contiguous();
      const float* values = row.data<float>();
      for (Index x = 0; x < width; x += step) {
        for (Index colour = 0; colour < 3; ++colour) visit(values[colour % channels * width + x]);
      }
    }
  };
  double low = 0, high = 255;
  if (type.bytes > 1 || type.kind != io::StoredType::unsigned_integer) {
    low = std::numeric_limits<float>::max();
    high = -low;
    for_each_value([&](double value) {
      low = std::isfinite(value) ? std::min(low, value) : low;
      high = std::isfinite(value) ? std::max(high, value) : high;
    });
  }
  Picture picture{(width + step - 1) / step, step};
  picture.pixels.reserve(3 * picture.width * ((height + step - 1) / step));
  for_each_value([&](double value) {
    const double shade = std::isfinite(value) && high > low ? 255 * (value - low) / (high - low) : 0;
    picture.pixels.push_back(static_cast<unsigned char>(shade));
  });
  return picture;
}

}  // namespace milgrad::app
