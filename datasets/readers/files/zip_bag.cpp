// PyTorch's .pt and NumPy's .npz are zips, with an entry for each array.
#include <zip.h>

#include <cstdio>
#include <limits>
#include <numeric>
#include <sstream>

#include <milgrad/datasets/readers/files/bag_files.hpp>
#include <milgrad/datasets/readers/files/pickle.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/tensor/io/npy.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::app {
namespace {

class ZipFile {
 public:
  explicit ZipFile(const std::filesystem::path& path) {
    std::error_code error;
    size_ = Index(std::filesystem::file_size(path, error));
    file_ = error ? nullptr : std::fopen(path.c_str(), "rb");
    if (file_ == nullptr) io::open_file(path);  // for its messages
    zip_source_t* source = zip_source_filep_create(file_, 0, -1, nullptr);
    archive_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
    if (archive_ == nullptr) zip_source_free(source);
    require(archive_ != nullptr && zip_get_num_entries(archive_.get(), 0) > 0,
            "it is cut off, or no zip as numpy.savez and torch.save write it. Save a file from before "
            "PyTorch 1.6 "
            "anew");
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (Index i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
      if (const char* name = zip_get_name(archive_.get(), i, 0)) all.emplace_back(name);
    }
    return all;
  }

  zip_stat_t about(const std::string& name) const {
    zip_stat_t entry;
    require(zip_stat(archive_.get(), name.c_str(), 0, &entry) == 0, "the zip has no {}", in_quotes(name));
    require(
        entry.size <= zip_uint64_t(std::max<Index>(16 << 20, 100 * size_)),
        "{} unpacks to {} bytes, past the limit of 100 times the file's size: save it without compression",
        in_quotes(name), entry.size);
    return entry;
  }

  /// Up to `most` bytes from its start.
  std::string read(const std::string& name, Index most = std::numeric_limits<Index>::max()) const {
    const zip_stat_t entry = about(name);
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> in(
        zip_fopen_index(archive_.get(), entry.index, 0), zip_fclose);
    std::string bytes(std::min(Index(entry.size), most), '\0');
    char past_end = 0;  // the checksum is tested on reading past the end
    require(in && zip_fread(in.get(), bytes.data(), bytes.size()) == std::ssize(bytes) &&
                (most <= Index(entry.size) || zip_fread(in.get(), &past_end, 1) == 0),
            "the zip is damaged, in {}", in_quotes(name));
    return bytes;
  }

  /// Where an entry lies, unless it is compressed. libzip tells that only by how far it has read the file.
  std::optional<Index> offset_of(const std::string& name) const {
    if (about(name).comp_method != ZIP_CM_STORE) return std::nullopt;
    const Index taken = std::ssize(read(name, 1));
    return ftello(file_) - taken;
  }

 private:
  Index size_ = 0;
  std::FILE* file_ = nullptr;  // the archive closes it
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_{nullptr, zip_discard};
};

/// The first bytes of an entry, which tell the size of all of it.
struct EntryStart : std::stringbuf {
  EntryStart(const std::string& start, Index whole) : std::stringbuf(start), size(whole) {}
  pos_type seekoff(off_type, std::ios::seekdir, std::ios::openmode) override { return size; }
  Index size;
};

PackedArray npy_array_in(const ZipFile& zip, const std::string& entry) {
  EntryStart start(zip.read(entry, 4096), Index(zip.about(entry).size));
  std::istream in(&start);
  const io::NpyHeader header = io::read_npy_header(in);
  PackedArray array{entry, header.type, header.data_offset, header.shape, header.shape};
  if (std::ranges::count(array.shape, 0) > 0) return array;
  for (Index i = 0, stride = 1; i < array.shape.rank(); ++i) {
    const Index axis = header.fortran_order ? i : array.shape.rank() - 1 - i;
    array.strides[axis] = stride;
    stride *= array.shape[axis];
  }
  return array;
}

/// torch.save writes FOLDER/data.pkl, FOLDER/byteorder and, for each storage, FOLDER/data/NAME.
std::map<std::string, PackedArray> tensors_in(const ZipFile& zip) {
  const std::vector<std::string> names = zip.names();
  const auto pickle =
      std::ranges::find_if(names, [](const std::string& name) { return name.ends_with("/data.pkl"); });
  require(pickle != names.end(), "it is a zip, but not one of torch.save");
  require(zip.about(*pickle).size <= max_pickle_bytes,
          "its pickle is past the limit of 1 MiB: save the features and the coordinates alone, as tensors");
  const std::string folder = pickle->substr(0, pickle->rfind('/') + 1), order = folder + "byteorder";
  const bool is_big_endian = std::ranges::count(names, order) > 0 && zip.read(order, 3) == "big";
  std::map<std::string, PackedArray> arrays = tensors_in_pickle(zip.read(*pickle));
  for (auto& [key, array] : arrays) {
    array.entry = folder + "data/" + array.entry;
    array.type.big_endian = is_big_endian;
  }
  return arrays;
}

bool is_row_major(const PackedArray& array) {
  for (Index axis = array.shape.rank() - 1, stride = 1; axis >= 0; stride *= array.shape[axis--]) {
    if (array.shape[axis] > 1 && array.strides[axis] != stride) return false;
  }
  return true;
}

void require_within_entry(const ZipFile& zip, const PackedArray& array) {
  require(array.offset + array.span() * array.type.bytes <= Index(zip.about(array.entry).size),
          "an array of {} points past its storage", array.shape);
}

Tensor unpacked(const ZipFile& zip, const PackedArray& array) {
  require_within_entry(zip, array);
  const Tensor stored = io::decode_numbers(zip.read(array.entry).data() + array.offset, array.type,
                                           {array.span()}, DType::float32);
  if (is_row_major(array)) return reshape(stored, array.shape);
  Tensor gathered = Tensor::empty(array.shape);
  const float* from = stored.data<float>();
  float* to = gathered.mutable_data<float>();
  const Index last = array.shape.rank() - 1, width = array.shape[last];
  for (Index first = 0; first < gathered.count(); first += width) {
    const Shape place = unravel(first, array.shape);
    const float* row = from + std::inner_product(place.begin(), place.end(), array.strides.begin(), Index{0});
    for (Index i = 0; i < width; ++i) to[first + i] = row[i * array.strides[last]];
  }
  return gathered;
}

}  // namespace

Specimen read_zip_bag(const WatchedFile& file, Folder& folder) {
  const ZipFile zip(file.path);
  const bool is_npz = extension_of(file.path) == ".npz";
  const auto tensors = is_npz ? std::map<std::string, PackedArray>() : tensors_in(zip);
  std::vector<std::string> keys;
  for (const auto& [key, array] : tensors) {
    if (array.shape.rank() >= 2 || is_one_of(key, "features feats")) keys.push_back(key);
  }
  for (const std::string& name : is_npz ? zip.names() : std::vector<std::string>()) {
    if (name.ends_with(".npy")) keys.push_back(name.substr(0, name.size() - 4));
  }
  const auto has = [&](const std::string& key) { return std::ranges::count(keys, key) > 0; };
  const auto array_at = [&](const std::string& key) {
    return is_npz ? npy_array_in(zip, key + ".npy") : tensors.at(key);
  };

  const PackedArray features = array_at(features_key(
      has, [&] { return keys; }, folder));
  Specimen bag;
  const Shape shape = bag.shape = folder.shape_of(features.shape);  // they differ only in axes of size 1
  if (bag.size() == 0) return bag;
  require_within_entry(zip, features);
  const std::optional<Index> offset = is_row_major(features) ? zip.offset_of(features.entry) : std::nullopt;
  if (offset) {
    bag.read = reading_rows(file, *offset + features.offset, features.type, shape);
  } else {
    folder.reading.is_slow_to_read = true;
    bag.read = reading_whole([file, features, shape] {
      return file.reading([&] { return reshape(unpacked(ZipFile(file.path), features), shape); });
    });
  }
  if (const std::string key = coordinates_key(has); !key.empty() && features.shape.rank() > 1) {
    const PackedArray places = array_at(key);
    const Shape wanted = shape_of_coordinates(key, places.shape, bag, folder);
    bag.coordinates = slice(reshape(unpacked(zip, places), wanted), 1, 0, 2).contiguous();
  }
  return bag;
}

}  // namespace milgrad::app
