#pragma once

#include <istream>

#include <milgrad/tensor/tensor.hpp>

namespace milgrad::detail {

/// How a file stores a number.
struct StoredType {
  enum Kind { floating, bfloat, signed_integer, unsigned_integer };
  Kind kind;
  Index bytes;
  bool big_endian = false;
};

/// Decodes shape.count() numbers. It may reorder `bytes`.
Tensor decode_numbers(char* bytes, StoredType type, const Shape& shape, DType dtype);

/// Reads shape.count() numbers from byte `offset` on.
Tensor read_numbers(std::istream& in, Index offset, StoredType type, const Shape& shape, DType dtype);

}  // namespace milgrad::detail
