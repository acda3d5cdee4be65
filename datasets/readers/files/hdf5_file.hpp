// The few things that the readers need of libhdf5.
#pragma once

#ifdef MILGRAD_WITH_HDF5

#include <hdf5.h>

#include <mutex>
#include <optional>

#include <milgrad/tensor/io/stored_type.hpp>

namespace milgrad::app {

class Hdf5Handle {
 public:
  /// A negative id is an Error, with the library's own reason.
  explicit Hdf5Handle(hid_t id, std::string_view failure = "the HDF5 file is damaged");
  ~Hdf5Handle() { H5Idec_ref(id_); }
  Hdf5Handle(const Hdf5Handle&) = delete;
  Hdf5Handle& operator=(const Hdf5Handle&) = delete;
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// An array, and the quickest way to its numbers.
struct Hdf5Array {
  std::string name;
  Shape shape;
  /// The axis of the instances: 1 in [1, K, D].
  Index axis = 0;
  /// Nothing, if the library has to convert the numbers.
  std::optional<io::StoredType> type = {};
  /// Where they start, if they lie in one piece in this file.
  std::optional<Index> offset = {};
  /// The size of a chunk; empty without chunks.
  Shape chunk = {};
  bool is_compressed = false;
};

/// Most builds of HDF5 are not thread-safe, so only one file is open at a time.
inline std::mutex hdf5_library;

class Hdf5File {
 public:
  explicit Hdf5File(const std::filesystem::path& path);

  bool has(const std::string& name) const { return H5Lexists(file_, name.c_str(), H5P_DEFAULT) > 0; }
  /// Those with two axes or more, in any group.
  std::vector<std::string> array_names() const;
  /// An Error, unless all its numbers are there.
  Hdf5Array array(const std::string& name) const;
  /// The first number of an attribute of `owner`, or else of the file; 0 if it is no number.
  std::optional<double> attribute(const std::string& owner, const char* name) const;
  /// An attribute of `owner`, if it is a text.
  std::string text_attribute(const char* name, const std::string& owner = "/") const;
  /// Instances [begin, end), as `array.type`, or else as floats.
  void read(const Hdf5Array& array, Index begin, Index end, char* to) const;

 private:
  std::filesystem::path path_;
  std::lock_guard<std::mutex> lock_;
  Hdf5Handle file_;
};

}  // namespace milgrad::app

#endif
