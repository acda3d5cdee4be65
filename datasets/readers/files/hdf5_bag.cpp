// HDF5 as CLAM, TRIDENT, STAMP and others write it: an array of features, and optionally one of coordinates.
#include <milgrad/datasets/readers/files/bag_files.hpp>

#ifndef MILGRAD_WITH_HDF5

milgrad::Specimen milgrad::app::read_hdf5_bag(const WatchedFile&, Folder&, Record&) {
  fail(
      "this milgrad was built without HDF5: install libhdf5-dev and build it again, or convert the file to "
      ".npy");
}

#else

#include <cmath>

#include <milgrad/datasets/readers/files/hdf5_file.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {
namespace {

/// TRIDENT and STAMP name the encoder, and what the tiles were cut for. CLAM's level and size are no such
/// facts: they rightly differ between slides that were scanned at different magnifications.
std::map<std::string, std::string> making_of(const Hdf5File& file, const std::string& features,
                                             const std::string& coordinates) {
  std::map<std::string, std::string> facts;
  for (const char* name : {"encoder", "extractor"}) {
    for (const std::string& owner : {features, std::string("/")}) {
      const std::string text = file.text_attribute(name, owner);
      if (!text.empty() && is_utf8(text)) facts.try_emplace("encoder", text);
    }
  }
  for (const std::string name : {"target_magnification", "tile_size_um", "patch_size"}) {
    const double value =
        file.attribute(coordinates.empty() ? features : coordinates, name.c_str()).value_or(0);
    if (value > 0 && (name != "patch_size" || facts.contains("target_magnification")))
      facts[name] = fmt::format("{:.4g}", value);
  }
  return facts;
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

Specimen read_hdf5_bag(const WatchedFile& watched, Folder& folder, Record& record) {
  const std::filesystem::path& path = watched.path;
  Specimen bag;
  Hdf5Array features, places;
  double downsample = 0;  // CLAM's files of images have their places at the level that was read
  {
    const Hdf5File file(path);
    const auto has = [&](const std::string& name) { return file.has(name); };
    features = file.array(features_key(
        has, [&] { return file.array_names(); }, folder));
    bag.shape = folder.shape_of(features.shape);
    if (bag.size() == 0) return bag;
    if (const std::string key = coordinates_key(has); !key.empty()) {
      places = file.array(key);
      find_tile_size(file, key, bag);
    }
    if (features.name == "imgs" && features.shape.rank() == 4)
      downsample = file.attribute(features.name, "downsample").value_or(0);
    record.made_with = making_of(file, features.name, places.name);
  }
  if (features.shape.rank() == 1)  // one vector for the slide, to which no tile's coordinates belong
    return {"", reshape(read_instances(path, features, features.shape, 0, bag.shape[1]), bag.shape),
            Bag::unlabelled};
  features.axis = features.shape[0] == bag.size() ? 0 : 1;
  bag.read = [watched, features, shape = bag.shape](Index begin, Index end) {
    return watched.reading([&] { return read_instances(watched.path, features, shape, begin, end); });
  };
  if (places.name.empty()) return bag;

  const Shape shape = shape_of_coordinates(places.name, places.shape, bag, folder);
  places.axis = places.shape.rank() - 2;
  bag.coordinates = slice(read_instances(path, places, shape, 0, bag.size()), 1, 0, 2).contiguous();
  if (std::isfinite(downsample) && downsample > 0) {
    bag.coordinates = bag.coordinates * downsample;
    bag.tile_size = double(bag.shape[2]) * downsample;
  }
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
