#include <milgrad/tensor/io/safetensors.hpp>

#include <nlohmann/json.hpp>

#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/io/stored_type.hpp>

namespace milgrad {
namespace {

using io::StoredType;

constexpr std::uint64_t max_safetensors_header = 64 << 20;

io::StoredType safetensors_type(const std::string& name) {
  static const std::map<std::string, io::StoredType> types = {
      {"F64", {io::StoredType::floating, 8}},         {"F32", {io::StoredType::floating, 4}},
      {"F16", {io::StoredType::floating, 2}},         {"BF16", {io::StoredType::bfloat, 2}},
      {"I64", {io::StoredType::signed_integer, 8}},   {"I32", {io::StoredType::signed_integer, 4}},
      {"I16", {io::StoredType::signed_integer, 2}},   {"I8", {io::StoredType::signed_integer, 1}},
      {"U64", {io::StoredType::unsigned_integer, 8}}, {"U32", {io::StoredType::unsigned_integer, 4}},
      {"U16", {io::StoredType::unsigned_integer, 2}}, {"U8", {io::StoredType::unsigned_integer, 1}},
      {"BOOL", {io::StoredType::unsigned_integer, 1}}};
  require(types.contains(name), "dtype {} is not supported", name);
  return types.at(name);
}

Index whole_number(const nlohmann::json& value) {
  require(value.is_number_unsigned() && value < std::uint64_t{1} << 60, "a size in the header is not valid");
  return value.get<Index>();
}

Safetensors read_entries(std::istream& in, const nlohmann::json& header, Index start, Index available) {
  Safetensors contents;
  Index claimed = 0;  // overlapping entries must not make a small file into many large tensors
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") {
      if (!entry.is_null()) entry.get_to(contents.metadata);
      continue;
    }
    const io::StoredType type = safetensors_type(entry.at("dtype").get<std::string>());
    Shape shape;
    for (const auto& size : entry.at("shape")) shape.push_back(whole_number(size));
    const Index begin = whole_number(entry.at("data_offsets").at(0)),
                end = whole_number(entry.at("data_offsets").at(1));
    if (begin == end && std::count(shape.begin(), shape.end(), 0) > 0) continue;  // a Tensor is never empty
    require(end - begin == shape.count() * type.bytes,
            "tensor {} has {} bytes, which do not fit its shape {}", name, end - begin, shape);
    claimed += end - begin;
    require(end <= available && claimed <= available, "the file is cut off: tensor {} lies past its end",
            name);
    const DType dtype = entry.at("dtype") == "F64" ? DType::float64 : DType::float32;
    contents.tensors[name] = io::read_numbers(in, start + begin, type, shape, dtype);
  }
  return contents;
}

}  // namespace

void save_safetensors(const std::filesystem::path& path, const Safetensors& contents) {
  const auto bytes_of = [](const Tensor& x) { return x.count() * (x.dtype() == DType::float32 ? 4 : 8); };
  nlohmann::json header = nlohmann::json::object();
  if (!contents.metadata.empty()) header["__metadata__"] = contents.metadata;
  Index offset = 0;
  for (const auto& [name, x] : contents.tensors) {
    header[name] = {{"dtype", x.dtype() == DType::float32 ? "F32" : "F64"},
                    {"shape", std::vector<Index>(x.shape().begin(), x.shape().end())},
                    {"data_offsets", {offset, offset + bytes_of(x)}}};
    offset += bytes_of(x);
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const std::uint64_t length = text.size();

  io::AtomicFile file(path);
  file.write({reinterpret_cast<const char*>(&length), sizeof length});
  file.write(text);
  for (const auto& entry : contents.tensors) {
    const Tensor x = entry.second.contiguous();
    with_dtype(x.dtype(), [&]<class T>(T) {
      file.write({reinterpret_cast<const char*>(x.data<T>()), std::size_t(bytes_of(x))});
    });
  }
  file.commit();
}

Safetensors detail::read_safetensors(std::istream& in) {
  const Index size = io::stream_size(in);
  require(size > 8, "not a safetensors file: it has only {} bytes", size);
  const std::string first = io::read_at(in, 0, 9);
  require(first[8] == '{', "not a safetensors file{}",
          first.starts_with("PK") ? ": save a PyTorch checkpoint with safetensors.torch.save_file" : "");
  std::uint64_t length = 0;
  io::read_at(in, 0, reinterpret_cast<char*>(&length), 8);
  require(length <= max_safetensors_header, "the header claims {} bytes; the limit is {}", length,
          max_safetensors_header);
  const Index start = 8 + Index(length);
  require(start <= size, "the file is cut off inside its header");
  try {
    return read_entries(in, nlohmann::json::parse(io::read_at(in, 8, start - 8)), start, size - start);
  } catch (const nlohmann::json::exception& error) {
    fail("the safetensors header is not valid: {}", error.what());
  }
}

Safetensors load_safetensors(const std::filesystem::path& path) {
  return io::naming_file(path, [&] {
    std::ifstream in = io::open_file(path);
    return detail::read_safetensors(in);
  });
}

}  // namespace milgrad
