// One PNG or JPEG file, told by its first bytes. Values stay as stored, with no gamma, and alpha is dropped.
#pragma once

#include <filesystem>

#include <milgrad/tensor/tensor.hpp>

namespace milgrad::detail {

struct ImageHeader {
  Shape shape;  // [1 or 3, height, width]
  int bits;     // 8 or 16; fewer are scaled to 8
};

ImageHeader read_image_header(const std::filesystem::path& path);
/// [channels, height, width]. A grey image is repeated, if 3 channels are asked for.
Tensor read_image(const std::filesystem::path& path, Index channels);

}  // namespace milgrad::detail
