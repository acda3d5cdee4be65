#include <milgrad/datasets/readers/sources/idx.hpp>

namespace milgrad::app {

IdxArray read_idx(const ByteSource& source, Index rank) {
  constexpr Index max_idx_bytes = Index{1} << 31, block = 1 << 20, trusted = 64 << 20;
  const std::string header = source(4 + 4 * rank);
  require(header.size() >= 4 && header[0] == 0 && header[1] == 0, "not an IDX file");
  require(header[2] == 8, "the IDX file does not hold unsigned bytes");
  require(header[3] == rank, "the IDX file has {} axes, but {} need {}", int(header[3]),
          rank == 1 ? "labels" : "images", rank);
  require(std::ssize(header) == 4 + 4 * rank, "the file is cut off inside its header");
  IdxArray array;
  for (Index axis = 0; axis < rank; ++axis) {
    Index size = 0;
    for (const unsigned char byte : header.substr(4 + 4 * axis, 4)) size = size << 8 | byte;
    array.shape.push_back(size);
  }
  const Index count = array.shape.count();
  require(count <= max_idx_bytes, "the header claims {}, which is past the limit of 2 GiB", array.shape);
  array.values.reserve(std::min(count, trusted));
  while (std::ssize(array.values) < count) {
    const std::string bytes = source(std::min(block, count - std::ssize(array.values)));
    require(!bytes.empty(), "the file is cut off: {} needs {} bytes, and there are {}", array.shape, count,
            array.values.size());
    array.values.insert(array.values.end(), bytes.begin(), bytes.end());
  }
  require(source(1).empty(), "the file is longer than its header's {} says", array.shape);
  return array;
}

}  // namespace milgrad::app
