// HDF5 as CLAM, TRIDENT, STAMP and others write it: an array of features, and optionally one of coordinates.
#include <milgrad/datasets/readers/files/bag_files.hpp>

#ifndef MILGRAD_WITH_HDF5

milgrad::Specimen milgrad::app::read_hdf5_bag(const std::filesystem::path&, Folder&) {
  fail(
      "this milgrad was built without HDF5: install libhdf5-dev and build it again, or convert the file to "
      ".npy");
}

#else

#include <cmath>

#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/datasets/readers/files/hdf5_file.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {
namespace {

/// `features` or `feats`; or else the only array that may hold them.
std::string features_key(const Hdf5File& file, Folder& folder) {
  const std::string& given = folder.options.hdf5_key;
  if (!given.empty()) {
    if (!file.has(given)) fail("it has no array {}, but {}", in_quotes(given), in_quotes(file.array_names()));
    return given;
  }
  for (const char* name : {"features", "feats"}) {
    if (file.has(name)) return name;
  }
  std::vector<std::string> all = file.array_names(), likely;
  const bool has_coordinates =
      std::erase_if(all, [&](const std::string& name) { return has_part(name, "coord"); }) > 0;
  std::copy_if(all.begin(), all.end(), std::back_inserter(likely),
               [&](const std::string& name) { return has_part(name, "feat emb"); });
  if (likely.empty()) likely = all;
  require(!likely.empty(), "it has no array of features{}",
          has_coordinates ? ", only coordinates: extract the features first" : "");
  require(likely.size() == 1, "any of {} may hold the features: choose one with {}", in_quotes(likely),
          option::hdf5_key);
  folder.reading.note_once(fmt::format("the features are the HDF5 array {}", in_quotes(likely[0])));
  return likely[0];
}

/// Only the copying holds the library's lock, and numbers that lie in one piece need no library at all.
Tensor read_instances(const std::filesystem::path& path, const Hdf5Array& array, const Shape& shape,
                      Index begin, Index end) {
  const Shape part = shape.with(0, end - begin);
  if (array.offset)
    return io::read_floats(path, *array.offset + begin * shape.without(0).count() * array.type->bytes,
                           *array.type, part);
  if (!array.type || array.type->is_native_float()) {
    Tensor floats = Tensor::empty(part);
    Hdf5File(path).read(array, begin, end, reinterpret_cast<char*>(floats.mutable_data<float>()));
    return floats;
  }
  std::vector<char> bytes(part.count() * array.type->bytes);
  Hdf5File(path).read(array, begin, end, bytes.data());
  return io::decode_numbers(bytes.data(), *array.type, part, DType::float32);
}

/// TRIDENT stores a tile's side at level 0; CLAM its side at the level that was read, and that level's scale;
/// STAMP its side in micrometres, as its coordinates are.
void find_tile_size(const Hdf5File& file, const std::string& coordinates, Specimen& bag) {
  const auto attribute = [&](const char* name) { return file.attribute(coordinates, name); };
  bag.in_micrometres = attribute("tile_size_um") || is_one_of(file.text_attribute("unit"), "um µm μm");
  double scale = attribute("downsample").value_or(attribute("patch_level").value_or(0) == 0 ? 1 : 0);
  if (attribute("level0_magnification") && attribute("target_magnification"))
    scale = *attribute("level0_magnification") / *attribute("target_magnification");
  const double side = attribute(bag.in_micrometres ? "tile_size_um" : "patch_size_level0")
                          .value_or(attribute("patch_size") ? *attribute("patch_size") * scale
                                                            : attribute("tile_size").value_or(0));
  bag.tile_size = std::isfinite(side) && side > 0 ? side : 0;
}

/// STAMP 1 names its features `feats`, and stores no unit: its grid of 224 stands for tiles of 256
/// micrometres.
bool is_on_first_stamp_grid(const Specimen& bag) {
  if (bag.in_micrometres || bag.tile_size > 0) return !bag.in_micrometres && bag.tile_size == 224;
  const std::vector<double> places = bag.coordinates.to_vector();
  return std::all_of(places.begin(), places.end(), [](double x) { return std::fmod(x, 224) == 0; });
}

}  // namespace

Specimen read_hdf5_bag(const std::filesystem::path& path, Folder& folder) {
  Specimen bag;
  Hdf5Array features, places;
  {
    const Hdf5File file(path);
    features = file.array(features_key(file, folder));
    bag.shape = folder.shape_of(features.shape);
    if (bag.size() == 0) return bag;
    if (file.has("coords") || file.has("coordinates")) {
      places = file.array(file.has("coords") ? "coords" : "coordinates");
      find_tile_size(file, places.name, bag);
    }
  }
  if (features.shape.rank() == 1)  // one vector for the slide, to which no tile's coordinates belong
    return {"", reshape(read_instances(path, features, features.shape, 0, bag.shape[1]), bag.shape),
            Bag::unlabelled};
  features.axis = features.shape[0] == bag.size() ? 0 : 1;
  bag.read = [path, features, shape = bag.shape](Index begin, Index end) {
    return io::naming_file(path, [&] { return read_instances(path, features, shape, begin, end); });
  };
  if (places.name.empty()) return bag;

  places.axis = places.shape.rank() == 3 && places.shape[0] == 1 ? 1 : 0;
  const Shape shape = places.axis == 1 ? places.shape.without(0) : places.shape;
  require(shape.rank() == 2 && shape[0] == bag.size() && shape[1] >= 2 && shape[1] <= 16,
          "{} is {}, but there are {} instances", in_quotes(places.name), places.shape, bag.size());
  if (shape[1] > 2)
    folder.reading.note_once(
        fmt::format("of the {} columns of coordinates, the first two are x and y", shape[1]));
  bag.coordinates = slice(read_instances(path, places, shape, 0, bag.size()), 1, 0, 2).contiguous();
  if (features.name == "feats" && is_on_first_stamp_grid(bag)) {
    folder.reading.note_once("the grid of 224 is taken for that of STAMP 1, with tiles of 256 micrometres");
    bag.coordinates = bag.coordinates / 224 * 256;
    bag.tile_size = 256;
    bag.in_micrometres = true;
  }
  if (bag.in_micrometres && folder.options.mpp > 0) {
    folder.reading.has_used_mpp = true;
    bag.coordinates = bag.coordinates / folder.options.mpp;
    bag.tile_size /= folder.options.mpp;
    bag.in_micrometres = false;
  }
  return bag;
}

}  // namespace milgrad::app

#endif
