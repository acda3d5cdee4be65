#include <milgrad/datasets/readers/files/hdf5_file.hpp>

#ifdef MILGRAD_WITH_HDF5

#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {
namespace {

/// The innermost error of the last call.
std::string hdf5_reason() {
  std::string reason;
  const H5E_walk2_t keep_first = [](unsigned depth, const H5E_error2_t* error, void* to) {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(to) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &reason);
  const auto says = [&](const char* words) { return reason.find(words) != std::string::npos; };
  if (says("signature not found")) return "it is not an HDF5 file";
  if (says("truncated")) return "it is cut off";
  if (says("unable to lock") || says("already open for write"))
    return "it is locked: another program is writing it, or was stopped before it closed it";
  if (says("version")) {
    return fmt::format(
        "it is damaged, or in a newer format than HDF5 {}.{} reads ({}); write it without libver='latest'",
        H5_VERS_MAJOR, H5_VERS_MINOR, reason);
  }
  return reason;
}

hid_t open_quietly(const std::filesystem::path& path) {
  io::open_file(path);  // for its messages
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
}

Shape shape_from(const std::array<hsize_t, H5S_MAX_RANK>& sizes, int rank) {
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) shape.push_back(Index(sizes[axis]));
  return shape;
}

std::optional<io::StoredType> plain_type(hid_t type) {
  const auto bytes = Index(H5Tget_size(type));
  const bool big_endian = H5Tget_order(type) == H5T_ORDER_BE;
  if ((bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8) || Index(H5Tget_precision(type)) != 8 * bytes)
    return std::nullopt;
  if (H5Tget_class(type) == H5T_INTEGER)
    return io::StoredType{
        H5Tget_sign(type) == H5T_SGN_2 ? io::StoredType::signed_integer : io::StoredType::unsigned_integer,
        bytes, big_endian};
  const std::size_t usual_bias = bytes == 2 ? 15 : bytes == 4 ? 127 : 1023;
  if (H5Tget_class(type) != H5T_FLOAT || H5Tget_ebias(type) != usual_bias) return std::nullopt;
  return io::StoredType{io::StoredType::floating, bytes, big_endian};
}

/// HDF5 reads a virtual array's missing source as zeros.
void require_sources(hid_t creation, const std::filesystem::path& folder) {
  std::size_t count = 0;
  H5Pget_virtual_count(creation, &count);
  for (std::size_t i = 0; i < count; ++i) {
    std::array<char, 4096> name{};
    H5Pget_virtual_filename(creation, i, name.data(), name.size() - 1);
    const std::filesystem::path source = name.data();
    std::error_code ignored;
    require(exists(source, ignored) || exists(folder / source, ignored) ||
                exists(folder / source.filename(), ignored),
            "its array is virtual, and the file with the numbers, {}, is not there", in_quotes(name.data()));
  }
}

/// And a chunk that was never written, too.
void require_chunks(const Hdf5Array& array, hid_t data, hid_t space, hid_t creation) {
  hsize_t written = 0, needed = 1;
  for (Index axis = 0; axis < array.chunk.rank(); ++axis)
    needed *= (array.shape[axis] - 1) / std::max<Index>(1, array.chunk[axis]) + 1;
  H5Dget_num_chunks(data, space, &written);
  require(written >= needed,
          "{} is {}, but only {} of its {} chunks were written: was the extraction cut short?",
          in_quotes(array.name), array.shape, written, needed);
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, name.size() - 1, name.data(), nullptr);
    require(H5Zfilter_avail(filter) > 0,
            "{} has the compression {} ({}), which this HDF5 lacks; write it with gzip, or none",
            in_quotes(array.name), in_quotes(name.data()), filter);
  }
}

bool lies_in(hid_t data, const std::filesystem::path& path) {  // a link may lead to another file
  std::array<char, 4096> name{};
  H5Fget_name(data, name.data(), name.size() - 1);
  return path == name.data();
}

bool read_chunk(hid_t data, const hsize_t* start, char* to, std::size_t bytes) {
  hsize_t stored = 0;
  std::uint32_t filters = 0;
  if (H5Dget_chunk_storage_size(data, start, &stored) < 0 || stored != bytes) return false;
#if H5_VERSION_GE(2, 0, 0)
  return H5Dread_chunk2(data, H5P_DEFAULT, start, &filters, to, &bytes) >= 0;
#else
  return H5Dread_chunk(data, H5P_DEFAULT, start, &filters, to) >= 0;
#endif
}

}  // namespace

Hdf5Handle::Hdf5Handle(hid_t id, std::string_view failure) : id_(id) {
  if (id < 0) fail("{}: {}", failure, hdf5_reason());
}

Hdf5File::Hdf5File(const std::filesystem::path& path)
    : path_(path), lock_(hdf5_library), file_(open_quietly(path), "cannot be opened") {}

std::vector<std::string> Hdf5File::array_names() const {
  std::vector<std::string> names;
  const H5L_iterate_t add = [](hid_t group, const char* name, const H5L_info_t*, void* to) {
    const hid_t data = H5Dopen2(group, name, H5P_DEFAULT), space = H5Dget_space(data);
    if (H5Sget_simple_extent_ndims(space) >= 2)
      static_cast<std::vector<std::string>*>(to)->emplace_back(name);
    H5Idec_ref(space);
    H5Idec_ref(data);
    return 0;
  };
  H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_INC, add, &names);
  return names;
}

Hdf5Array Hdf5File::array(const std::string& name) const {
  const Hdf5Handle data(H5Dopen2(file_, name.c_str(), H5P_DEFAULT),
                        in_quotes(name) + " cannot be opened as an array"),
      space(H5Dget_space(data)), type(H5Dget_type(data)), creation(H5Dget_create_plist(data));
  std::array<hsize_t, H5S_MAX_RANK> sizes{};
  Hdf5Array array{name, shape_from(sizes, H5Sget_simple_extent_dims(space, sizes.data(), nullptr))};
  if (std::count(array.shape.begin(), array.shape.end(), 0) > 0) return array;
  require(
      H5Tget_class(type) == H5T_FLOAT || H5Tget_class(type) == H5T_INTEGER || H5Tget_class(type) == H5T_ENUM,
      "{} holds no plain numbers", in_quotes(name));
  array.type = plain_type(type);
  const H5D_layout_t layout = H5Pget_layout(creation);
  if (layout == H5D_VIRTUAL) {
    require_sources(creation, path_.parent_path());
    return array;
  }
  if (layout == H5D_CHUNKED) {
    array.chunk = shape_from(sizes, H5Pget_chunk(creation, H5S_MAX_RANK, sizes.data()));
    array.is_compressed = H5Pget_nfilters(creation) > 0;
    require(array.chunk.rank() == array.shape.rank(), "the HDF5 file is damaged");
    require_chunks(array, data, space, creation);
  }
  require(double(array.shape.count()) <= 4096 * double(H5Dget_storage_size(data)),
          "{} is {}, but its numbers were never written", in_quotes(name), array.shape);
  if (const haddr_t offset = H5Dget_offset(data); offset != HADDR_UNDEF && array.type && lies_in(data, path_))
    array.offset = Index(offset);
  return array;
}

std::optional<double> Hdf5File::attribute(const std::string& owner, const char* name) const {
  for (const char* place : {owner.c_str(), "/"}) {
    if (H5Aexists_by_name(file_, place, name, H5P_DEFAULT) <= 0) continue;
    const Hdf5Handle attribute(H5Aopen_by_name(file_, place, name, H5P_DEFAULT, H5P_DEFAULT)),
        space(H5Aget_space(attribute));
    std::array<double, 8> values{};
    if (H5Sget_simple_extent_npoints(space) <= std::ssize(values))
      H5Aread(attribute, H5T_NATIVE_DOUBLE, values.data());
    return values[0];
  }
  return std::nullopt;
}

std::string Hdf5File::text_attribute(const char* name, const std::string& owner) const {
  if (H5Aexists_by_name(file_, owner.c_str(), name, H5P_DEFAULT) <= 0) return "";
  const Hdf5Handle attribute(H5Aopen_by_name(file_, owner.c_str(), name, H5P_DEFAULT, H5P_DEFAULT)),
      type(H5Aget_type(attribute)), space(H5Aget_space(attribute));
  if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1) return "";
  std::array<char, 1024> text{};
  char* own = nullptr;  // the library allocates text of variable length
  if (H5Tis_variable_str(type) > 0) H5Aread(attribute, type, static_cast<void*>(&own));
  if (H5Tis_variable_str(type) == 0 && H5Tget_size(type) < text.size()) H5Aread(attribute, type, text.data());
  return own != nullptr ? std::unique_ptr<char, herr_t (*)(void*)>(own, H5free_memory).get() : text.data();
}

void Hdf5File::read(const Hdf5Array& array, Index begin, Index end, char* to) const {
  const Hdf5Handle data(H5Dopen2(file_, array.name.c_str(), H5P_DEFAULT)), space(H5Dget_space(data)),
      type(H5Dget_type(data));
  const Shape instance = array.shape.with(array.axis, 1);
  const Index row_bytes = instance.count() * (array.type ? array.type->bytes : 4);
  // H5Dread spends kilobytes and microseconds on each chunk. CLAM and TRIDENT write one for each instance,
  // and those are copied as they are; others are read a few hundred at a time.
  const bool chunk_is_instance = array.type && !array.is_compressed && array.chunk == instance;
  const Index step = chunk_is_instance         ? 1
                     : array.chunk.rank() == 0 ? end - begin
                                               : 256 * array.chunk[array.axis];
  std::array<hsize_t, Shape::max_rank> start{}, counts{};
  std::copy(instance.begin(), instance.end(), counts.begin());
  for (Index row = begin; row < end; row += step, to += row < end ? step * row_bytes : 0) {
    start[array.axis] = row;
    if (chunk_is_instance && read_chunk(data, start.data(), to, row_bytes)) continue;
    counts[array.axis] = std::min(step, end - row);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, counts.data(), nullptr);
    const Hdf5Handle memory(H5Screate_simple(int(instance.rank()), counts.data(), nullptr));
    if (H5Dread(data, array.type ? hid_t(type) : H5T_NATIVE_FLOAT, memory, space, H5P_DEFAULT, to) < 0)
      fail("{} cannot be read: {}", in_quotes(array.name), hdf5_reason());
  }
}

}  // namespace milgrad::app

#endif
