// One PNG, JPEG, TIFF or BMP file, told by its first bytes. Values and rows stay as stored, with no gamma and
// no turn, and alpha is dropped.
#pragma once

#include <milgrad/datasets/readers/cohort/dataset.hpp>
#include <milgrad/tensor/io/stored_type.hpp>

namespace milgrad::app {

/// Rows of pixels, each with its channels side by side.
struct Raster {
  Index height, width, channels;
  io::StoredType type = {io::StoredType::unsigned_integer, 1};
  std::vector<unsigned char> bytes = {};

  Index row_bytes() const { return width * channels * type.bytes; }
  /// [1 or 3, height, width]
  Shape shape() const { return {channels < 3 ? 1 : 3, height, width}; }
  /// The part of `size`, [1 or 3, rows, columns], whose corner is (x, y). Grey is repeated to fill 3
  /// channels.
  Tensor crop(Index x, Index y, const Shape& size) const;
  /// With no side above `most`. Numbers of more than 8 bits are spread over the range of a byte.
  Picture picture(Index most) const;
};

bool is_image(const std::filesystem::path& path);
Raster read_image(const std::filesystem::path& path, bool header_only = false);

/// For `read_image`.
Raster decode_tiff(const std::filesystem::path& path, bool header_only);
Raster within_limits(Raster raster);
[[noreturn]] void fail_as_damaged(std::string_view cause);

}  // namespace milgrad::app
