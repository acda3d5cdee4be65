#include <milgrad/tensor/io/stored_type.hpp>

#include <bit>
#include <cstring>

#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/runtime/threads.hpp>
#include <milgrad/tensor/runtime/vectorised.hpp>

static_assert(std::endian::native == std::endian::little, "milgrad's files are read as little-endian");

namespace milgrad::io {
namespace {

/// float16 has 1 sign, 5 exponent and 10 fraction bits. Moved to a float's places, it is 2^112 too small.
/// Masks choose among the cases, since a branch would keep the loop from being vectorised.
float from_float16(std::uint16_t bits) {
  const std::int32_t magnitude = bits & 0x7fff, sign = (bits & 0x8000) << 16, rebias = 112 << 23;
  const std::int32_t is_subnormal = -(magnitude < 0x0400), is_infinite_or_nan = -(magnitude >= 0x7c00);
  const std::int32_t normal = (magnitude << 13) + rebias + (is_infinite_or_nan & rebias);
  const auto subnormal = std::bit_cast<std::int32_t>(float(magnitude) * 0x1p-24F);
  return std::bit_cast<float>(sign | (is_subnormal & subnormal) | (~is_subnormal & normal));
}

float from_bfloat16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

constexpr Index cached_numbers = 1 << 16;  // so many are decoded while they are still in the cache

template <class T>
void decode(char* bytes, StoredType type, Index count, T* out) {
  for (Index i = 0; type.big_endian && i < count; ++i)
    std::reverse(bytes + i * type.bytes, bytes + (i + 1) * type.bytes);
  const auto each = [=]<class Stored>(Stored, auto convert) {
    for (Index i = 0; i < count; ++i) {
      Stored stored;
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
    if (type.bytes == 2)
      return detail::vectorised(
          [=] { each(std::uint16_t{}, [](std::uint16_t bits) { return from_float16(bits); }); });
    return type.bytes == 4 ? each(float{}, same) : each(double{}, same);
  }
  if (type.bytes <= 2) return type.bytes == 1 ? integers(std::int8_t{}) : integers(std::int16_t{});
  type.bytes == 4 ? integers(std::int32_t{}) : integers(std::int64_t{});
}

}  // namespace

Tensor decode_numbers(char* bytes, StoredType type, const Shape& shape, DType dtype) {
  Tensor result = Tensor::empty(shape, dtype);
  with_dtype(dtype, [&]<class T>(T) {
    T* out = result.mutable_data<T>();
    kernels::parallel_for(shape.count(), 4 * cached_numbers, [&](Index begin, Index end) {
      decode(bytes + begin * type.bytes, type, end - begin, out + begin);
    });
  });
  return result;
}

Tensor read_numbers(std::istream& in, Index offset, StoredType type, const Shape& shape, DType dtype) {
  const kernels::Buffer<char> bytes(shape.count() * type.bytes);
  read_at(in, offset, bytes.data(), shape.count() * type.bytes);
  return decode_numbers(bytes.data(), type, shape, dtype);
}

Tensor read_floats(const std::filesystem::path& path, Index offset, StoredType type, const Shape& shape) {
  Tensor result = Tensor::empty(shape);
  float* out = result.mutable_data<float>();
  kernels::parallel_for(shape.count(), 4 * cached_numbers, [&](Index begin, Index end) {
    std::ifstream in = open_file(path);
    if (type.is_native_float())
      return read_at(in, offset + 4 * begin, reinterpret_cast<char*>(out + begin), 4 * (end - begin));
    const kernels::Buffer<char> bytes(cached_numbers * type.bytes);
    for (Index first = begin; first < end; first += cached_numbers) {
      const Index count = std::min(cached_numbers, end - first);
      read_at(in, offset + first * type.bytes, bytes.data(), count * type.bytes);
      decode(bytes.data(), type, count, out + first);
    }
  });
  return result;
}

}  // namespace milgrad::io
