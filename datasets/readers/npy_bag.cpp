#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/io/npy.hpp>
#include <milgrad/tensor/runtime/threads.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::detail {
namespace {

/// Plain float32 rows go straight into the tensor, on all threads: for a huge bag, the copy is a tenth of a
/// step.
Tensor read_float_rows(const std::filesystem::path& path, Index offset, const Shape& shape) {
  Tensor rows = Tensor::empty(shape);
  char* to = reinterpret_cast<char*>(rows.mutable_data<float>());
  kernels::parallel_for(4 * shape.count(), 1 << 20, [&](Index begin, Index end) {
    std::ifstream in = open_file(path);
    read_at(in, offset + begin, to + begin, end - begin);
  });
  return rows;
}

}  // namespace

Bag read_npy_bag(const std::filesystem::path& path) {
  std::ifstream file = open_file(path);
  const NpyHeader header = read_npy_header(file);
  Bag bag;
  bag.shape = bag_shape(header.shape);
  // Read, not mapped: mapped pages would count as the process's memory.
  bag.read = [path, header, shape = bag.shape](Index begin, Index end) {
    return naming_file(path, [&] {
      const Shape part = shape.with(0, end - begin);
      if (header.type.is_native_float() && !header.fortran_order)
        return read_float_rows(path, header.data_offset + 4 * begin * shape.without(0).count(), part);
      std::ifstream in = open_file(path);
      return reshape(read_npy_rows(in, header, begin, end), part);
    });
  };
  return bag;
}

}  // namespace milgrad::detail
