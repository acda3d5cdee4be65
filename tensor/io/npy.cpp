#include <milgrad/tensor/io/npy.hpp>

#include <charconv>

#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::io {
namespace {

constexpr Index max_npy_header = 65536;

/// What follows `key` in a header like {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t value = header.find_first_not_of(" :", header.find(':', header.find(key)));
  require(value != std::string_view::npos, "the npy header has no '{}'", key);
  return header.substr(value);
}

StoredType npy_type(std::string_view descr) {  // such as '<f4'
  const std::string_view known = "f2'f4'f8'i1'i2'i4'i8'u1'u2'u4'u8'b1'";
  require(descr.size() >= 5 && descr[4] == '\'' && known.find(descr.substr(2, 3)) != std::string_view::npos,
          "the array does not hold plain floats or integers (objects, text and records cannot be read)");
  const auto kind = descr[2] == 'f'   ? StoredType::floating
                    : descr[2] == 'i' ? StoredType::signed_integer
                                      : StoredType::unsigned_integer;
  return {kind, descr[3] - '0', descr[1] == '>'};
}

Shape npy_shape(std::string_view tuple) {  // such as (3, 4)
  require(tuple.starts_with('(') && tuple.find(')') != std::string_view::npos,
          "the npy header's shape is not valid");
  Shape shape;
  for (const char* next = tuple.data() + 1; *next != ')';) {
    if (*next == ' ' || *next == ',' || *next == 'L') {  // Python 2 wrote 3L
      ++next;
      continue;
    }
    Index size = 0;
    const auto parsed = std::from_chars(next, tuple.data() + tuple.size(), size);
    require(parsed.ec == std::errc() && size >= 0, "the npy header's shape is not valid");
    shape.push_back(size);
    next = parsed.ptr;
  }
  return shape;
}

}  // namespace

NpyHeader read_npy_header(std::istream& in) {
  const Index size = stream_size(in);
  require(size >= 12 && read_at(in, 0, 6) == "\x93NUMPY", "not a .npy file");
  const Index length_bytes = read_at(in, 6, 1)[0] == 1 ? 2 : 4;
  Index length = 0;
  read_at(in, 8, reinterpret_cast<char*>(&length), length_bytes);
  require(length <= max_npy_header, "the npy header claims {} bytes; the limit is {}", length,
          max_npy_header);
  const std::string text = read_at(in, 8 + length_bytes, length);

  const NpyHeader header{npy_shape(value_of(text, "shape")), npy_type(value_of(text, "descr")),
                         value_of(text, "fortran_order").starts_with("True"), 8 + length_bytes + length};
  const bool empty = std::count(header.shape.begin(), header.shape.end(), 0) > 0;
  const Index needed = header.data_offset + (empty ? 0 : header.shape.count() * header.type.bytes);
  require(size >= needed, "the file is cut off: shape {} needs {} bytes, and there are {}", header.shape,
          needed, size);
  return header;
}

Tensor read_npy_rows(std::istream& in, const NpyHeader& header, Index begin, Index end) {
  const Shape shape = header.shape.with(0, end - begin);
  const Index width = shape.without(0).count();
  const auto read = [&](Index element, const Shape& part) {
    return read_numbers(in, header.data_offset + element * header.type.bytes, header.type, part,
                        DType::float32);
  };
  if (!header.fortran_order) return read(begin * width, shape);

  // Fortran order is row-major order with the axes reversed: each column of the rows lies apart.
  std::vector<Tensor> columns;
  columns.reserve(width);
  for (Index column = 0; column < width; ++column)
    columns.push_back(read(column * header.shape[0] + begin, {end - begin}));
  Shape reversed;
  for (Index size : shape) reversed = reversed.inserting(0, size);
  Tensor rows = reshape(concat(columns), reversed);
  for (Index axis = 0; axis < shape.rank() / 2; ++axis) rows = transpose(rows, axis, -1 - axis);
  return rows.contiguous();
}

}  // namespace milgrad::io
