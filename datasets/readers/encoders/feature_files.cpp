// A bag's features as CLAM and TRIDENT store them: `features`, [K, width], and for tiles `coords`, [K, 2],
// with the side of a tile among its attributes.
#include <cmath>
#include <map>
#include <mutex>
#include <optional>

#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/datasets/readers/encoders/encoding.hpp>
#include <milgrad/datasets/readers/files/hdf5_file.hpp>
#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/runtime.hpp>

namespace milgrad {
namespace {

/// What milgrad wrote into a file, besides the numbers.
struct FeatureOrigin {
  std::string checksum, stamp;
};

#ifdef MILGRAD_WITH_HDF5

using app::Hdf5Handle;
constexpr std::string_view not_written = "the HDF5 file cannot be made";

void set_attribute(hid_t owner, const char* name, hid_t type, const void* value) {
  const Hdf5Handle space(H5Screate(H5S_SCALAR), not_written);
  const Hdf5Handle attribute(H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT), not_written);
  require(H5Awrite(attribute, type, value) >= 0, "{}", not_written);
}

/// Of variable length, which h5py gives as a str.
void set_text_attribute(hid_t owner, const char* name, const std::string& text) {
  const Hdf5Handle type(H5Tcopy(H5T_C_S1), not_written);
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  const char* start = text.c_str();
  set_attribute(owner, name, type, static_cast<const void*>(&start));
}

void set_number_attribute(hid_t owner, const char* name, double number) {
  const std::int64_t whole = std::llround(number);
  if (double(whole) == number) return set_attribute(owner, name, H5T_NATIVE_INT64, &whole);
  set_attribute(owner, name, H5T_NATIVE_DOUBLE, &number);
}

/// Stores float32 numbers, [rows, columns], as `type`. The caller closes the array.
hid_t add_array(hid_t file, const char* name, const Tensor& numbers, hid_t type) {
  const std::array<hsize_t, 2> sizes = {hsize_t(numbers.size(0)), hsize_t(numbers.size(1))};
  const Hdf5Handle space(H5Screate_simple(2, sizes.data(), nullptr), not_written);
  const Hdf5Handle creation(H5Pcreate(H5P_DATASET_CREATE), not_written);
  H5Pset_obj_track_times(creation, false);  // so that the same features give the same bytes
  const Hdf5Handle array(H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT),
                         not_written);
  require(H5Dwrite(array, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                   numbers.contiguous().data<float>()) >= 0,
          "{}", not_written);
  H5Iinc_ref(array);
  return array;
}

void add_coordinates(hid_t file, const std::string& id, const Details& details) {
  const bool are_whole =
      std::ranges::all_of(details.coordinates.to_vector(), [](double x) { return x == std::floor(x); });
  const Hdf5Handle coords(add_array(file, "coords", details.coordinates.to(DType::float32),
                                    are_whole ? H5T_STD_I64LE : H5T_IEEE_F32LE));
  set_text_attribute(coords, "name", id);
  if (details.in_micrometres) return set_number_attribute(coords, "tile_size_um", details.tile_size);
  if (details.tile_size == 0) return;
  set_number_attribute(coords, "patch_size", details.tile_size);
  set_number_attribute(coords, "patch_size_level0", details.tile_size);
  set_number_attribute(coords, "patch_level", 0);
}

/// The file is made in memory, so that it can be written whole or not at all.
std::string feature_file_bytes(const Bag& bag, const Details& details, const PretrainedEncoder& encoder,
                               const FeatureOrigin& origin) {
  const Tensor numbers = bag.instances().to(DType::float32);
  const std::lock_guard lock(app::hdf5_library);
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS), not_written);
  H5Pset_fapl_core(access, 1 << 16, false);
  // The library would look into a file of this name, so it is one that cannot exist.
  const Hdf5Handle file(H5Fcreate("/dev/null/features", H5F_ACC_TRUNC, H5P_DEFAULT, access), not_written);
  set_text_attribute(file, "encoder", encoder.name);
  set_text_attribute(file, "encoder_revision", encoder.revision);
  set_text_attribute(file, "encoder_checksum", origin.checksum);
  set_text_attribute(file, "images_hash", origin.stamp);
  const Hdf5Handle features(add_array(file, "features", numbers, H5T_IEEE_F32LE));
  set_text_attribute(features, "encoder", encoder.name);
  set_text_attribute(features, "name", bag.id);
  if (details.coordinates.defined()) add_coordinates(file, bag.id, details);

  require(H5Fflush(file, H5F_SCOPE_GLOBAL) >= 0, "{}", not_written);
  std::string bytes(std::max<ssize_t>(0, H5Fget_file_image(file, nullptr, 0)), '\0');
  require(H5Fget_file_image(file, bytes.data(), bytes.size()) > 0, "{}", not_written);
  return bytes;
}

/// Nothing, if there is no such file or it is damaged.
std::optional<FeatureOrigin> origin_of_features(const std::filesystem::path& path) {
  try {
    const app::Hdf5File file(path);
    return FeatureOrigin{file.text_attribute("encoder_checksum"), file.text_attribute("images_hash")};
  } catch (const Error&) {
    return std::nullopt;
  }
}

#else

std::optional<FeatureOrigin> origin_of_features(const std::filesystem::path&) {
  fail("this milgrad was built without HDF5: install libhdf5-dev and build it again");
}

std::string feature_file_bytes(const Bag&, const Details&, const PretrainedEncoder&, const FeatureOrigin&) {
  fail("this milgrad was built without HDF5: install libhdf5-dev and build it again");
}

#endif

/// A slash or a leading dot is written as in a URL, so that no id leads to another folder or to a hidden
/// file.
std::string feature_file_name(const std::string& id) {
  std::string name;
  for (const char letter : id) {
    const bool is_unsafe = letter == '/' || letter == '\0' || (letter == '.' && name.empty());
    name += is_unsafe ? fmt::format("%{:02X}", int(letter)) : std::string(1, letter);
  }
  return name + ".h5";
}

/// The bags whose files are missing or stale, in groups that each keep all threads busy for some seconds.
std::vector<Bags> bags_to_extract(const std::string& checksum, const Dataset& images,
                                  const std::filesystem::path& folder) {
  std::vector<Bags> groups;
  std::map<std::string, std::string> id_of_name;  // as a file system that ignores case sees the names
  Index room = 0;
  for (const Bag& bag : images.bags) {
    const std::filesystem::path path = folder / feature_file_name(bag.id);
    const auto [taken, is_new] = id_of_name.emplace(app::lower_case(path.filename().string()), bag.id);
    require(is_new, "the bags {} and {} would share a file on some systems: rename one",
            app::in_quotes(taken->second), app::in_quotes(bag.id));
    const std::optional<FeatureOrigin> found = origin_of_features(path);
    require(!found || !found->checksum.empty(),
            "{} was not written by milgrad, and is not replaced: choose another folder", path.string());
    if (found && found->stamp == app::features_stamp(checksum, bag, images.imaging)) continue;
    if (room <= 0) {
      groups.emplace_back();
      room = Index{32} * threads();
    }
    groups.back().push_back(bag);
    room -= bag.size();
  }
  return groups;
}

Index images_in(const Bags& bags) {
  Index count = 0;
  for (const Bag& bag : bags) count += bag.size();
  return count;
}

}  // namespace

void write_features(const std::filesystem::path& path, const Bag& features, const Details& details,
                    const PretrainedEncoder& encoder) {
  require(features.shape == Shape{features.size(), encoder.width},
          "write_features: bag '{}' is {}, but the encoder gives {} features", features.id, features.shape,
          encoder.width);
  require(!details.coordinates.defined() || details.coordinates.shape() == Shape{features.size(), 2},
          "write_features: bag '{}' has {} instances, but coordinates of {}", features.id, features.size(),
          details.coordinates.shape());
  const auto* encoded = features.read.target<app::EncodedRead>();
  const FeatureOrigin origin = encoded != nullptr ? FeatureOrigin{encoded->checksum, encoded->stamp}
                                                  : FeatureOrigin{encoder.current_checksum(), ""};
  io::write_file(path, feature_file_bytes(features, details, encoder, origin));
}

bool has_features(const std::filesystem::path& path, const PretrainedEncoder& encoder, const Bag& images,
                  const Imaging& imaging) {
  const std::optional<FeatureOrigin> found = origin_of_features(path);
  if (!found) return false;
  const Bag known = app::summarised_images({.bags = {images}}).bags[0];
  return found->stamp == app::features_stamp(encoder.current_checksum(), known, imaging);
}

Index extract_features(const PretrainedEncoder& encoder, const Dataset& images,
                       const std::filesystem::path& folder, const std::function<void(double)>& on_progress) {
  const std::vector<Bags> groups =
      bags_to_extract(encoder.current_checksum(), app::summarised_images(images), folder);
  Index total = 0, done = 0, written = 0;
  for (const Bags& group : groups) total += images_in(group);
  create_directories(folder);
  for (const Bags& group : groups) {
    const Index count = images_in(group);
    const Bags features =
        encode_bags(encoder, {.bags = group, .imaging = images.imaging}, "", [&](double share) {
          if (on_progress) on_progress((double(done) + share * double(count)) / double(total));
        });
    parallel_jobs(std::ssize(features), [&](Index i) {
      write_features(folder / feature_file_name(features[i].id), features[i], images.about(features[i]),
                     encoder);
    });
    done += count;
    written += std::ssize(group);
  }
  return written;
}

}  // namespace milgrad
