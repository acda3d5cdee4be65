#pragma once

#include <filesystem>
#include <istream>

#include <milgrad/tensor/tensor.hpp>

namespace milgrad::io {

/// How a file stores a number.
struct StoredType {
  enum Kind { floating, bfloat, signed_integer, unsigned_integer };
  Kind kind;
  Index bytes;
  bool big_endian = false;

  bool is_native_float() const { return kind == floating && bytes == 4 && !big_endian; }
};

/// Decodes shape.count() numbers. It may reorder `bytes`.
Tensor decode_numbers(char* bytes, StoredType type, const Shape& shape, DType dtype);

/// Reads shape.count() numbers from byte `offset` on.
Tensor read_numbers(std::istream& in, Index offset, StoredType type, const Shape& shape, DType dtype);

/// The same as float32, on all threads.
Tensor read_floats(const std::filesystem::path& path, Index offset, StoredType type, const Shape& shape);

}  // namespace milgrad::io
