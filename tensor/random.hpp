#pragma once

#include <milgrad/tensor/tensor.hpp>

namespace milgrad {

/// SplitMix64, with its own distributions: those of <random> differ between standard libraries.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : state_(seed) {}
  /// One of many independent generators for a seed: one for each epoch, say.
  Random(std::uint64_t seed, std::uint64_t stream) : state_(Random(Random(seed).bits() ^ stream).bits()) {}

  bool operator==(const Random&) const = default;

  std::uint64_t bits() {
    std::uint64_t z = state_ += increment;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  /// Jumps over `draws` calls of `bits`, so that threads can fill parts of one tensor.
  void skip(Index draws) { state_ += std::uint64_t(draws) * increment; }
  /// In [low, high).
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * double(bits() >> 11) * 0x1p-53;
  }
  double normal(double mean = 0, double deviation = 1);
  /// One of 0, ..., count - 1.
  Index below(Index count);

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (Index i = std::ssize(items) - 1; i > 0; --i) std::swap(items[i], items[below(i + 1)]);
  }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;
  std::uint64_t state_;
};

/// This thread's generator, which initial weights, dropout and the functions below draw from. A new thread
/// starts on a stream of its own, made from the main thread's last seed.
Random& generator();
void manual_seed(std::uint64_t seed);

Tensor uniform(const Shape& shape, double low = 0, double high = 1, DType dtype = DType::float32);
Tensor randn(const Shape& shape, DType dtype = DType::float32);

/// Lets this thread draw from `replacement` until the end of the scope, then puts its own generator back.
struct UseGenerator : detail::ScopedValue<Random> {
  explicit UseGenerator(Random replacement) : ScopedValue(generator(), replacement) {}
};

namespace detail {

/// x times a mask of 0, with probability `rate`, and 1 / (1 - rate). The same key gives the same mask.
Tensor drop(const Tensor& x, double rate, std::uint64_t key);

}  // namespace detail
}  // namespace milgrad
