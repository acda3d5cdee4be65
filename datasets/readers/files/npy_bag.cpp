#include <milgrad/datasets/readers/files/bag_files.hpp>
#include <milgrad/tensor/io/npy.hpp>

namespace milgrad::app {

Specimen read_npy_bag(const WatchedFile& file, Folder& folder) {
  std::ifstream start = io::open_file(file.path);
  io::NpyHeader header = io::read_npy_header(start);
  Specimen bag;
  bag.shape = folder.shape_of(header.shape);
  header.shape = bag.shape;  // they differ only in axes of size 1
  bag.read = reading_rows(file, header.data_offset, header.type, header.shape);
  if (!header.fortran_order) return bag;
  bag.read = [file, header](Index begin, Index end) {
    return file.reading([&] {
      std::ifstream in = io::open_file(file.path);
      return io::read_npy_rows(in, header, begin, end);
    });
  };
  return bag;
}

}  // namespace milgrad::app
