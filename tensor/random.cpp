#include <milgrad/tensor/random.hpp>

#include <atomic>
#include <cmath>
#include <thread>

#include <milgrad/tensor/runtime/threads.hpp>
#include <milgrad/tensor/runtime/vectorised.hpp>

namespace milgrad {
namespace {

/// Random bits for a position, with no state, so that a loop over positions can use vectors and threads. The
/// multipliers are those of MurmurHash3's last step.
std::uint32_t bits_at(std::uint32_t position, std::uint64_t key) {
  std::uint32_t z = position + std::uint32_t(key);
  z = (z ^ (z >> 16)) * 0x85ebca6bU + std::uint32_t(key >> 32);
  z = (z ^ (z >> 13)) * 0xc2b2ae35U;
  return (z ^ (z >> 16)) * 0x85ebca6bU;
}

std::atomic<std::uint64_t> main_seed = 0, streams_taken = 0;

bool on_main_thread() {
  static const std::thread::id first = std::this_thread::get_id();
  return std::this_thread::get_id() == first;
}
[[maybe_unused]] const bool asked_before_main = on_main_thread();

}  // namespace

/// Marsaglia's polar method.
double Random::normal(double mean, double deviation) {
  while (true) {
    const double u = uniform(-1, 1), v = uniform(-1, 1), s = u * u + v * v;
    if (s > 0 && s < 1) return mean + deviation * u * std::sqrt(-2 * std::log(s) / s);
  }
}

Index Random::below(Index count) {
  require(count >= 1, "below: there is nothing to draw from");
  return Index(bits() % std::uint64_t(count));  // the bias is at most count / 2^64
}

Random& generator() {
  thread_local Random random = on_main_thread() ? Random() : Random(main_seed, ~streams_taken++);
  return random;
}

void manual_seed(std::uint64_t seed) {
  generator() = Random(seed);
  if (!on_main_thread()) return;
  main_seed = seed;
  streams_taken = 0;
}

/// Each draw of 64 bits gives two numbers of 24 bits, which a float holds exactly. A double starts with the
/// same bits, so that gradcheck can compare the two dtypes, and gets 29 more from another stream.
Tensor uniform(const Shape& shape, double low, double high, DType dtype) {
  Tensor result = Tensor::empty(shape, dtype);
  with_dtype(dtype, [&]<class T>(T) {
    T* values = result.mutable_data<T>();
    Random& random = generator();
    [[maybe_unused]] Random further(Random(random).bits(), 0);
    const T start = T(low), step = T((high - low) * 0x1p-24);
    std::uint64_t bits = 0;
    for (Index i = 0, count = shape.count(); i < count; ++i) {
      if (i % 2 == 0) bits = random.bits();
      T steps = T(std::int32_t(i % 2 == 0 && i + 1 < count ? bits >> 40 : bits & 0xffffff));
      if constexpr (std::is_same_v<T, double>) steps += double(further.bits() >> 35) * 0x1p-29;
      values[i] = start + step * steps;
    }
  });
  return result;
}

Tensor detail::drop(const Tensor& x, double rate, std::uint64_t key) {
  const Tensor input = x.contiguous();
  Tensor y = Tensor::empty(x.shape(), x.dtype());
  const auto threshold = std::uint32_t(rate * 0x1p32);
  with_dtype(x.dtype(), [&]<class T>(T) {
    const T *from = input.data<T>(), scale = T(1 / (1 - rate));
    T* to = y.mutable_data<T>();
    parallel_for(x.count(), smallest_shared / 2, [=](Index begin, Index end) {
      vectorised([=] {
        auto position = std::uint32_t(begin);
        for (Index i = begin; i < end; ++i)
          to[i] = from[i] * (bits_at(position++, key) < threshold ? 0 : scale);
      });
    });
  });
  return y;
}

Tensor randn(const Shape& shape, DType dtype) {
  Tensor result = Tensor::empty(shape, dtype);
  with_dtype(dtype, [&]<class T>(T) {
    std::generate_n(result.mutable_data<T>(), shape.count(), [] { return T(generator().normal()); });
  });
  return result;
}

}  // namespace milgrad
