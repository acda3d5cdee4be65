// The small pickle in a file of torch.save. It is parsed as data: nothing that it names is ever called.
#pragma once

#include <map>

#include <milgrad/tensor/io/stored_type.hpp>

namespace milgrad::app {

constexpr Index max_pickle_bytes = 1 << 20;

/// An array in an entry of a zip. Element [i, j, ...] is number i * strides[0] + j * strides[1] + ... after
/// byte `offset`.
struct PackedArray {
  std::string entry;
  io::StoredType type;
  Index offset;
  Shape shape, strides;

  /// How many numbers there are from its first to its last.
  Index span() const;
};

/// Those of a dict by their keys, or a lone one as "features". Each `entry` is the name of a storage.
std::map<std::string, PackedArray> tensors_in_pickle(std::string_view bytes);

}  // namespace milgrad::app
