// One bag from one file. The readers throw an Error if it cannot be read. The shape may have a size of 0.
#pragma once

#include <optional>

#include <milgrad/datasets/readers/reading.hpp>

namespace milgrad::app {

/// What the files of one folder share.
struct Folder {
  ReadOptions options;
  Reading& reading;
  std::set<std::string> ids = {};
  /// Whether an array [1, A, B] is one image, or A instances; and whether there has been one.
  bool one_is_an_image = false, has_leading_one = false;
  /// The depth of the images so far, which must not change.
  Index image_bits = 0;
  /// The arrays [A, B, C] that look more like C slices than like A.
  std::vector<Shape> volume_like = {};

  /// As `bag_shape`, but [1, K, D] and [K, 1, D] are features, and [K, H, W, 3] stays as it is.
  Shape shape_of(const Shape& array);
};

/// Where a bag is: in a file, or in a folder, of which it may have only some `images`.
struct BagFiles {
  std::string id;
  std::filesystem::path path;
  std::vector<std::filesystem::path> images = {};
};

/// The images below `path`: in bags by `ReadOptions::bag_pattern`, or else each on its own.
std::vector<BagFiles> list_image_bags(const std::filesystem::path& path, const ReadOptions& options,
                                      Reading& reading);
std::vector<std::filesystem::path> images_of_bag(const std::filesystem::path& path);
void read_bag_files(const std::vector<BagFiles>& files, const ReadOptions& options, Reading& reading);

Specimen read_npy_bag(const std::filesystem::path& path, Folder& folder);
Specimen read_hdf5_bag(const std::filesystem::path& path, Folder& folder);
Specimen read_nifti_bag(const std::filesystem::path& path, Folder& folder);
Specimen read_image_bag(const std::vector<std::filesystem::path>& files, Folder& folder);
Specimen read_tiled_bag(const std::filesystem::path& path, Folder& folder);
/// Its columns are put in the order of the first file with a header. Nothing, if the file lists other bags.
std::optional<Specimen> read_csv_bag(const std::filesystem::path& path, Folder& folder);

/// By its extension or, since many have none, by its first bytes.
bool is_dicom(const std::filesystem::path& path);

/// For a file that cannot be read in parts. Each thread keeps the last that it loaded, for the next chunk.
template <class Whole>
std::function<const Whole&()> loading_once(std::function<Whole()> load) {
  return [own = std::make_shared<std::function<Whole()>>(std::move(load))]() -> const Whole& {
    thread_local std::pair<std::shared_ptr<void>, Whole> last;
    if (last.first != own) {
      last = {};  // frees the memory first
      last = {own, (*own)()};
    }
    return last.second;
  };
}
/// The same as a `Bag::read`.
std::function<Tensor(Index, Index)> reading_whole(std::function<Tensor()> load);

/// [..., H, W] becomes [..., resize, resize].
Shape imaged_shape(const Shape& images, const Imaging& imaging);
/// Clips the values to the window, and then resizes.  images: [..., H, W];  aspect: a pixel's height / its
/// width
Tensor apply_imaging(const Tensor& images, const Imaging& imaging, double aspect = 1);

}  // namespace milgrad::app
