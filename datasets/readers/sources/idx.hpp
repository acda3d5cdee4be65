// IDX, the format of MNIST: two zero bytes, a type, the number of axes, big-endian sizes, then the numbers.
#pragma once

#include <milgrad/datasets/readers/sources/bytes.hpp>
#include <milgrad/tensor/shape.hpp>

namespace milgrad::app {

struct IdxArray {
  Shape shape;
  std::vector<std::uint8_t> values;
};

/// Unsigned bytes with `rank` axes. Memory grows with the bytes that are there, not with the header's claim.
IdxArray read_idx(const ByteSource& source, Index rank);

}  // namespace milgrad::app
