// NumPy's .npy format: a short text header, then the raw numbers.
#pragma once

#include <milgrad/tensor/io/stored_type.hpp>

namespace milgrad::io {

struct NpyHeader {
  Shape shape;  // may hold a size of 0
  StoredType type;
  bool fortran_order;
  Index data_offset;
};

/// Also checks that the file holds all the numbers that the header promises.
NpyHeader read_npy_header(std::istream& in);
/// Rows [begin, end) of the first axis, as float32. Nothing else is read.
Tensor read_npy_rows(std::istream& in, const NpyHeader& header, Index begin, Index end);

}  // namespace milgrad::io
