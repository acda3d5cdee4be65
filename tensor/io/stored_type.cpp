#include <milgrad/tensor/io/stored_type.hpp>

#include <bit>
#include <cmath>
#include <cstring>

#include <milgrad/tensor/io/files.hpp>

static_assert(std::endian::native == std::endian::little, "milgrad's files are read as little-endian");

namespace milgrad::detail {
namespace {

/// float16 has 1 sign, 5 exponent and 10 fraction bits. Moved to a float's places, it is 2^112 too small.
float from_float16(std::uint16_t bits) {
  const std::uint32_t magnitude = bits & 0x7fffU;
  float value = std::bit_cast<float>((magnitude << 13) + (112U << 23));
  if (magnitude < 0x0400) value = float(magnitude) * 0x1p-24F;                          // subnormal
  if (magnitude >= 0x7c00) value = std::bit_cast<float>(magnitude << 13 | 0x7f800000);  // infinity or NaN
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) | std::uint32_t(bits & 0x8000U) << 16);
}

float from_bfloat16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

template <class T>
void decode(const char* bytes, StoredType type, Index count, T* out) {
  const auto each = [&]<class Stored>(Stored stored, auto convert) {
    for (Index i = 0; i < count; ++i) {
      std::memcpy(&stored, bytes + i * sizeof stored, sizeof stored);
      out[i] = T(convert(stored));
    }
  };
  const auto same = [](auto value) { return value; };
  const auto integers = [&]<class Signed>(Signed) {
    type.kind == StoredType::signed_integer ? each(Signed{}, same)
                                            : each(std::make_unsigned_t<Signed>{}, same);
  };
  if (type.kind == StoredType::bfloat) return each(std::uint16_t{}, from_bfloat16);
  if (type.kind == StoredType::floating) {
    if (type.bytes == 2) return each(std::uint16_t{}, [](std::uint16_t bits) { return from_float16(bits); });
    return type.bytes == 4 ? each(float{}, same) : each(double{}, same);
  }
  if (type.bytes <= 2) return type.bytes == 1 ? integers(std::int8_t{}) : integers(std::int16_t{});
  type.bytes == 4 ? integers(std::int32_t{}) : integers(std::int64_t{});
}

}  // namespace

Tensor decode_numbers(char* bytes, StoredType type, const Shape& shape, DType dtype) {
  Tensor result = Tensor::empty(shape, dtype);
  const Index count = shape.count();
  for (Index i = 0; type.big_endian && i < count; ++i)
    std::reverse(bytes + i * type.bytes, bytes + (i + 1) * type.bytes);
  with_dtype(dtype, [&]<class T>(T) { decode(bytes, type, count, result.mutable_data<T>()); });
  return result;
}

Tensor read_numbers(std::istream& in, Index offset, StoredType type, const Shape& shape, DType dtype) {
  const Index size = shape.count() * type.bytes;
  if (type.is_native_float() && dtype == DType::float32) {
    Tensor result = Tensor::empty(shape);
    read_at(in, offset, reinterpret_cast<char*>(result.mutable_data<float>()), size);
    return result;
  }
  const kernels::Buffer<char> bytes(size);
  read_at(in, offset, bytes.data(), size);
  return decode_numbers(bytes.data(), type, shape, dtype);
}

}  // namespace milgrad::detail
