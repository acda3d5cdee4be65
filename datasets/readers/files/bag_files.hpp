// One bag from one file. The readers throw an Error if it cannot be read. The shape may have a size of 0.
#pragma once

#include <optional>

#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/sources/bytes.hpp>
#include <milgrad/tensor/io/stored_type.hpp>

namespace milgrad::app {

using Paths = std::vector<std::filesystem::path>;

/// What the files of one folder share.
struct Folder {
  ReadOptions options;
  Reading& reading;
  std::set<std::string> ids = {};
  /// Whether an array [1, A, B] is one image, or A instances; and whether there has been one.
  bool one_is_an_image = false, has_leading_one = false;
  /// The depth of the images so far, which must not change.
  Index image_bits = 0;
  /// The arrays [A, B, C] that were taken for A images.
  std::vector<Shape> stacks = {};

  /// As `bag_shape`, but [1, K, D] and [K, 1, D] are features, and [K, H, W, 3] stays as it is.
  Shape shape_of(const Shape& array);
};

/// Where a bag is: in a file, or in a folder, of which it may have only some `images`.
struct BagFiles {
  std::string id;
  std::filesystem::path path;
  /// The names of those between the data's folder and the bag.
  std::vector<std::string> folders = {};
  Paths images = {};
};

void read_bag_files(const std::vector<BagFiles>& files, const ReadOptions& options, Reading& reading);

Specimen read_npy_bag(const WatchedFile& file, Folder& folder);
/// A .pt or an .npz.
Specimen read_zip_bag(const WatchedFile& file, Folder& folder);
Specimen read_hdf5_bag(const WatchedFile& file, Folder& folder, Record& record);
Specimen read_nifti_bag(const WatchedFile& file, Folder& folder, Record& record);
Specimen read_image_bag(const Paths& paths, Folder& folder);
Specimen read_tiled_bag(const WatchedFile& file, Folder& folder, Record& record);
/// Its columns are put in the order of the first file with a header. Nothing, if the file lists other bags.
std::optional<Specimen> read_csv_bag(const WatchedFile& file, Folder& folder);

/// Takes the volumes' median voxel size, and their widest field of view.
void settle_voxels(const std::vector<BagFiles>& files, Imaging& imaging);

using HasArray = std::function<bool(const std::string& key)>;
/// `features` or `feats`; or else the only one of the `names` that may hold them.
std::string features_key(const HasArray& has, const std::function<std::vector<std::string>()>& names,
                         Folder& folder);
/// Empty if the file has none.
std::string coordinates_key(const HasArray& has);
/// [K, 2 or more], or else an Error.
Shape shape_of_coordinates(const std::string& key, const Shape& array, const Bag& bag, Folder& folder);
bool has_channels_last(const Shape& array);

/// A volume counts as an array.
bool is_array_file(const std::filesystem::path& path);
bool is_text_file(const std::filesystem::path& path);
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
/// For a row-major array that starts at byte `offset`.
std::function<Tensor(Index, Index)> reading_rows(const WatchedFile& file, Index offset, io::StoredType type,
                                                 const Shape& shape);

/// Crops [..., H, W] about its centre, or gives it a margin of its darkest value.
Tensor framed(const Tensor& images, Index height, Index width);
Tensor resized(const Tensor& images, Index height, Index width);
/// [..., H, W] becomes [..., resize, resize].
Shape imaged_shape(const Shape& images, const Imaging& imaging);
/// Clips the values to the window, and then resizes.  images: [..., H, W];  aspect: a pixel's height / its
/// width
Tensor apply_imaging(const Tensor& images, const Imaging& imaging, double aspect = 1);

}  // namespace milgrad::app
