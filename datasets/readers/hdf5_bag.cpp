// HDF5 as CLAM, TRIDENT and STAMP write it: `features` or `feats`, and optionally `coords`.
#include <milgrad/datasets/readers/reading.hpp>

#ifndef MILGRAD_WITH_HDF5

milgrad::Bag milgrad::detail::read_hdf5_bag(const std::filesystem::path&) {
  fail(
      "this milgrad was built without HDF5: install libhdf5-dev and build it again, or convert the file to "
      ".npy");
}

#else

#include <hdf5.h>

#include <mutex>

#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/io/stored_type.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::detail {
namespace {

class Handle {
 public:
  Handle(hid_t id, std::string_view failure) : id_(id) { require(id >= 0, "{}", failure); }
  ~Handle() { H5Idec_ref(id_); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

class Hdf5File {
 public:
  explicit Hdf5File(const std::filesystem::path& path)
      : lock_(library()), file_(open_quietly(path), "not an HDF5 file, or one that is cut off") {}

  bool has(const char* name) const { return H5Lexists(file_, name, H5P_DEFAULT) > 0; }

  Shape shape(const char* name) const {
    const Handle data(H5Dopen2(file_, name, H5P_DEFAULT), fmt::format("'{}' is not an array", name)),
        space(H5Dget_space(data), damaged);
    std::array<hsize_t, H5S_MAX_RANK> sizes{};
    Shape result;
    for (int axis = 0, rank = H5Sget_simple_extent_dims(space, sizes.data(), nullptr); axis < rank; ++axis)
      result.push_back(Index(sizes[axis]));
    const bool empty = std::count(result.begin(), result.end(), 0) > 0;
    require(empty || double(result.count()) <= 4096 * double(H5Dget_storage_size(data)),
            "'{}' is {}, but its numbers were never written", name, result);
    return result;
  }

  Tensor rows(const char* name, Index begin, Index end) const {
    const Shape part = shape(name).with(0, end - begin);
    const Handle data(H5Dopen2(file_, name, H5P_DEFAULT), damaged), space(H5Dget_space(data), damaged),
        type(H5Dget_type(data), damaged);
    const std::vector<hsize_t> counts(part.begin(), part.end());
    std::array<hsize_t, Shape::max_rank> start = {hsize_t(begin)};
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, counts.data(), nullptr);
    const Handle memory(H5Screate_simple(int(part.rank()), counts.data(), nullptr), damaged);
    const auto read = [&](hid_t as, void* to) {
      require(H5Dread(data, as, memory, space, H5P_DEFAULT, to) >= 0,
              "'{}' cannot be read: it is damaged, holds no numbers, or has a compression other than gzip",
              name);
    };
    if (H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == 2 && H5Tget_ebias(type) == 15) {
      const kernels::Buffer<char> halves(2 * part.count());  // HDF5's own conversion of float16 is very slow
      read(type, halves.data());
      return decode_numbers(halves.data(), {StoredType::floating, 2, H5Tget_order(type) == H5T_ORDER_BE},
                            part, DType::float32);
    }
    Tensor result = Tensor::empty(part);
    read(H5T_NATIVE_FLOAT, result.mutable_data<float>());
    return result;
  }

 private:
  static constexpr std::string_view damaged = "the HDF5 file is damaged";

  /// Most builds of HDF5 are not thread-safe.
  static std::mutex& library() {
    static std::mutex mutex;
    return mutex;
  }

  static hid_t open_quietly(const std::filesystem::path& path) {
    open_file(path);  // for its messages
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    return H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  }

  std::lock_guard<std::mutex> lock_;
  Handle file_;
};

}  // namespace

Bag read_hdf5_bag(const std::filesystem::path& path) {
  const Hdf5File file(path);
  const char* name = file.has("features") ? "features" : "feats";
  require(file.has(name), "it has neither 'features' nor 'feats'{}",
          file.has("coords") ? ", only coordinates: extract the features first" : "");
  Bag bag;
  bag.shape = bag_shape(file.shape(name));
  if (bag.size() > 0 && file.has("coords")) {
    require(file.shape("coords") == Shape{bag.size(), 2}, "'coords' is {}, but there are {} instances",
            file.shape("coords"), bag.size());
    bag.coordinates = file.rows("coords", 0, bag.size());
  }
  bag.read = [path, name, shape = bag.shape](Index begin, Index end) {
    return naming_file(
        path, [&] { return reshape(Hdf5File(path).rows(name, begin, end), shape.with(0, end - begin)); });
  };
  return bag;
}

}  // namespace milgrad::detail

#endif
