#include <milgrad/datasets/readers/files/bag_files.hpp>
#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/io/npy.hpp>

namespace milgrad::app {

Specimen read_npy_bag(const std::filesystem::path& path, Folder& folder) {
  std::ifstream file = io::open_file(path);
  io::NpyHeader header = io::read_npy_header(file);
  Specimen bag;
  bag.shape = folder.shape_of(header.shape);
  header.shape = bag.shape;  // they differ only in axes of size 1
  // Read, not mapped: mapped pages would count as the process's memory.
  bag.read = [path, header](Index begin, Index end) {
    return io::naming_file(path, [&] {
      if (header.fortran_order) {
        std::ifstream in = io::open_file(path);
        return io::read_npy_rows(in, header, begin, end);
      }
      const Index row_bytes = header.type.bytes * header.shape.without(0).count();
      return io::read_floats(path, header.data_offset + begin * row_bytes, header.type,
                             header.shape.with(0, end - begin));
    });
  };
  return bag;
}

}  // namespace milgrad::app
