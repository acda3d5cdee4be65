// One bag from one file. The readers throw an Error if it cannot be read. The shape may have a size of 0.
#pragma once

#include <optional>

#include <milgrad/datasets/readers/reading.hpp>

namespace milgrad::detail {

/// What the files of one folder share.
struct Folder {
  ReadOptions options;
  Reading& reading;
  std::set<std::string> ids = {};
  /// Whether an array [1, A, B] is one image, or A instances; and whether there has been one.
  bool one_is_an_image = false, has_leading_one = false;
  /// The depth of the images so far, which must not change.
  int image_bits = 0;
  /// The arrays [A, B, C] that look more like C slices than like A.
  std::vector<Shape> volume_like = {};

  /// As `bag_shape`, but [1, K, D] and [K, 1, D] are features.
  Shape shape_of(const Shape& array);
};

Bag read_npy_bag(const std::filesystem::path& path, Folder& folder);
Bag read_hdf5_bag(const std::filesystem::path& path, Folder& folder);
Bag read_nifti_bag(const std::filesystem::path& path, Folder& folder);
Bag read_image_bag(const std::filesystem::path& path, Folder& folder);
/// Its columns are put in the order of the first file with a header. Nothing, if the file lists other bags.
std::optional<Bag> read_csv_bag(const std::filesystem::path& path, Folder& folder);

/// By its extension or, since many have none, by its first bytes.
bool is_dicom(const std::filesystem::path& path);

/// A `Bag::read` for a file that cannot be read in parts. Each thread keeps the last such bag that it loaded,
/// for that bag's next chunk.
std::function<Tensor(Index, Index)> reading_whole(std::function<Tensor()> load);

/// [..., H, W] becomes [..., resize, resize].
Shape imaged_shape(const Shape& images, const Imaging& imaging);
/// Clips the values to the window, and then resizes.  images: [..., H, W]
Tensor apply_imaging(const Tensor& images, const Imaging& imaging);

}  // namespace milgrad::detail
