#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/io/npy.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::detail {

Bag read_npy_bag(const std::filesystem::path& path) {
  std::ifstream file = open_file(path);
  const NpyHeader header = read_npy_header(file);
  Bag bag;
  bag.shape = bag_shape(header.shape);
  // Read, not mapped: mapped pages would count as the process's memory.
  bag.read = [path, header, shape = bag.shape](Index begin, Index end) {
    return naming_file(path, [&] {
      std::ifstream in = open_file(path);
      return reshape(read_npy_rows(in, header, begin, end), shape.with(0, end - begin));
    });
  };
  return bag;
}

}  // namespace milgrad::detail
