#include <milgrad/datasets/hash.hpp>

#include <bit>
#include <cstring>

#include <milgrad/tensor/random.hpp>

namespace milgrad {

/// Four independent lanes keep up with the memory. Each step can be undone, so one changed word always shows.
std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed) {
  std::array<std::uint64_t, 4> lanes = {1, 2, 3, 4}, words{};
  const auto absorb = [&] {
    for (std::size_t i = 0; i < 4; ++i) lanes[i] = std::rotl((lanes[i] ^ words[i]) * 0x9e3779b97f4a7c15, 29);
  };
  std::uint64_t hash = Random(seed, bytes.size()).bits();
  for (; bytes.size() >= sizeof words; bytes.remove_prefix(sizeof words)) {
    std::memcpy(words.data(), bytes.data(), sizeof words);
    absorb();
  }
  words = {};
  bytes.copy(reinterpret_cast<char*>(words.data()), bytes.size());
  absorb();
  for (const std::uint64_t lane : lanes) hash = Random(hash ^ lane).bits();
  return hash;
}

std::uint64_t hash_numbers(const Tensor& x, std::uint64_t seed) {
  const Tensor flat = x.contiguous();
  return with_dtype(x.dtype(), [&]<class T>(T) {
    return hash_bytes({reinterpret_cast<const char*>(flat.data<T>()), sizeof(T) * flat.count()}, seed);
  });
}

}  // namespace milgrad
