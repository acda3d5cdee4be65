#include <milgrad/tests/catch.hpp>

#include <sstream>

#include <milgrad/tensor/io/npy.hpp>

namespace {

Safetensors parse_safetensors(const std::string& header, const std::string& body) {
  const std::uint64_t length = header.size();
  std::istringstream in(std::string(reinterpret_cast<const char*>(&length), 8) + header + body);
  return detail::read_safetensors(in);
}

io::NpyHeader parse_npy(const std::string& header) {
  std::istringstream in(std::string("\x93NUMPY\x01\x00", 8) + char(header.size()) + '\0' + header +
                        "12345678");
  return io::read_npy_header(in);
}

}  // namespace

TEST_CASE("safetensors keep names, dtypes, views and metadata") {
  const Scratch folder;
  const Safetensors saved{{{"a", transpose(randn({2, 3}))}, {"b", randn({}, DType::float64)}},
                          {{"note", "é"}}};
  save_safetensors(folder / "x", saved);
  const Safetensors loaded = load_safetensors(folder / "x");
  CHECK(distance(loaded.tensors, saved.tensors) == 0);
  CHECK(loaded.tensors.at("b").dtype() == DType::float64);
  CHECK(loaded.metadata == saved.metadata);
  const std::string bytes = contents_of(folder / "x");
  for (std::size_t size = 0; size < bytes.size(); ++size)
    CHECK_THROWS_AS(load_safetensors(folder.write("cut", bytes.substr(0, size))), Error);
}

TEST_CASE("a safetensors header is checked before anything is allocated") {
  CHECK_THROWS_WITH(
      parse_safetensors(R"({"a":{"dtype":"F32","shape":[1000000000000],"data_offsets":[0,4000000000000]}})",
                        "1234"),
      Says("cut off"));
  CHECK_THROWS_WITH(parse_safetensors(R"({"a":{"dtype":"F32","shape":[-1],"data_offsets":[0,4]}})", "1234"),
                    Says("not valid"));
  CHECK_THROWS_WITH(parse_safetensors(R"({"a":{"dtype":"F32","shape":[2],"data_offsets":[0,4]}})", "1234"),
                    Says("do not fit"));
  CHECK_THROWS_WITH(parse_safetensors(R"({"a":7})", ""), Says("not valid"));
}

TEST_CASE("float16 is decoded exactly") {
  const std::string halves("\x01\x00\x00\xc0\xff\x7b\x00\x7c\x00\x7e", 10);
  const Safetensors file =
      parse_safetensors(R"({"a":{"dtype":"F16","shape":[5],"data_offsets":[0,10]}})", halves);
  CHECK(distance(file.tensors.at("a"), {0x1p-24, -2, 65504, INFINITY, NAN}) == 0);
}

TEST_CASE("rows of an npy file in Fortran order") {
  std::ifstream in = io::open_file(fixture("fortran_3d.npy"));
  CHECK(io::read_npy_rows(in, io::read_npy_header(in), 1, 2).to_vector() ==
        Values{8, 9, 10, 11, 12, 13, 14, 15});
}

TEST_CASE("wrong npy headers are refused") {
  CHECK(parse_npy("{'descr': '<f4', 'fortran_order': False, 'shape': (1L, 2L)}").shape.count() == 2);
  CHECK_THROWS_WITH(parse_npy("{'descr': '<f4', 'fortran_order': False, 'shape': (500000, 4608)}"),
                    Says("cut off"));
  CHECK_THROWS_WITH(parse_npy("{'descr': '|O', 'fortran_order': False, 'shape': (1,)}"), Says("objects"));
  CHECK_THROWS_WITH(parse_npy("{'descr': '<f4', 'fortran_order': False, 'shape': (-1,)}"), Says("not valid"));
}

TEST_CASE("a file that is not committed leaves the old one, and nothing else") {
  const Scratch folder;
  folder.write("x", "old");
  io::AtomicFile(folder / "x").write("new");
  CHECK(contents_of(folder / "x") == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("a mask, a count or an empty tensor does not spoil a safetensors file") {
  const Safetensors file = parse_safetensors(R"({"a":{"dtype":"BOOL","shape":[2],"data_offsets":[0,2]},
      "b":{"dtype":"U16","shape":[],"data_offsets":[2,4]},"c":{"dtype":"F32","shape":[0,3],"data_offsets":[4,4]}})",
                                             std::string("\x01\x00\xff\xff", 4));
  CHECK(distance(file.tensors, {{"a", vector_of({1, 0})}, {"b", Tensor::full({}, 65535)}}) == 0);
}

TEST_CASE("every float16 is read alike on several threads") {
  const Index count = 9 << 16;
  std::string bytes;
  for (Index i = 0; i < count; ++i) bytes += {char(i), char(i >> 8)};
  const Tensor x = io::read_floats(Scratch().write("x", bytes), 0, {io::StoredType::floating, 2}, {count});
  Values expected;
  for (Index i = 0; i < count; ++i) {
    const int exponent = int(i >> 10 & 31), fraction = int(i & 1023);
    const double finite =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    const double size = exponent < 31 ? finite : fraction == 0 ? INFINITY : NAN;
    expected.push_back((i & 0x8000) == 0 ? size : -size);
  }
  CHECK(distance(x, expected) == 0);
}
