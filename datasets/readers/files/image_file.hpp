// One PNG, JPEG, TIFF, WebP or BMP file, told by its first bytes. Its values get no gamma and no profile.
#pragma once

#include <milgrad/datasets/readers/cohort/dataset.hpp>
#include <milgrad/tensor/io/stored_type.hpp>

namespace milgrad::app {

/// Rows of pixels, each with its channels side by side.
struct Raster {
  Index height, width, channels;
  io::StoredType type;
  std::vector<unsigned char> bytes = {};

  Index row_bytes() const { return width * channels * type.bytes; }
  Shape shape() const { return {channels, height, width}; }
  /// The part of `size`, [channels, rows, columns], whose corner is (x, y). Grey is repeated to fill them.
  Tensor crop(Index x, Index y, const Shape& size) const;
  /// With no side above `most`. Numbers other than bytes are spread over a byte's range.
  Picture picture(Index most) const;
};

bool is_image(const std::filesystem::path& path);
/// As a viewer shows it, unless `Imaging::as_stored`: turned by its tag, and over white where it has alpha.
Raster read_image(const std::filesystem::path& path, const Imaging& imaging = {});
/// The same without its `bytes`.
Raster read_image_header(const std::filesystem::path& path, const Imaging& imaging = {});

}  // namespace milgrad::app
