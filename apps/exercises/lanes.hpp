// The SIMD types of exercise 15. They count each trip to memory, and refuse to go past an array's end.
#pragma once

#include <milgrad/apps/exercises/given.hpp>

/// Four floats in one register. A plain number fills all four.
class Lanes {
 public:
  static constexpr Index count = 4;
  Lanes(float number = 0) : floats_{number, number, number, number} {}

  friend Lanes operator+(Lanes a, Lanes b) { return Lanes(a.floats_ + b.floats_); }
  friend Lanes operator-(Lanes a, Lanes b) { return Lanes(a.floats_ - b.floats_); }
  friend Lanes operator*(Lanes a, Lanes b) { return Lanes(a.floats_ * b.floats_); }
  friend Lanes operator/(Lanes a, Lanes b) { return Lanes(a.floats_ / b.floats_); }
  friend Lanes sqrt(Lanes x) {
    for (Index lane = 0; lane < count; ++lane) x.floats_[lane] = std::sqrt(x.floats_[lane]);
    return x;
  }

 private:
  friend class Floats;
  using Register = float __attribute__((vector_size(16)));  // GCC and Clang give it SIMD arithmetic.
  explicit Lanes(Register floats) : floats_(floats) {}
  Register floats_;
};

/// An array that is read and written only in Lanes.
class Floats {
 public:
  explicit Floats(const std::vector<double>& numbers) : floats_(numbers.begin(), numbers.end()) {}
  Index size() const { return std::ssize(floats_); }

  /// The elements i, i + 1 and so on, in the first `count` lanes. The other lanes are 0.
  Lanes load(Index i, Index count = Lanes::count) const {
    require_inside(i, count);
    ++loads_;
    Lanes x;
    for (Index lane = 0; lane < count; ++lane) x.floats_[lane] = floats_[i + lane];
    return x;
  }

  /// Writes the first `count` lanes to the elements i, i + 1 and so on.
  void store(Index i, Lanes x, Index count = Lanes::count) {
    require_inside(i, count);
    ++stores_;
    for (Index lane = 0; lane < count; ++lane) floats_[i + lane] = x.floats_[lane];
  }

 private:
  friend struct FloatsInspector;
  void require_inside(Index i, Index count) const {
    require(count >= 0 && count <= Lanes::count, "a register has 4 lanes, not {}", count);
    require(i >= 0 && i + count <= size(), "{} floats from element {} on pass the end of an array of {}",
            count, i, size());
  }

  std::vector<float> floats_;
  mutable Index loads_ = 0;
  Index stores_ = 0;
};
