// What the tests of the kernels share.
#pragma once

#include <milgrad/tests/catch.hpp>

#include <milgrad/tensor/kernels/simd.hpp>

/// Runs `test` with each instruction set and several thread counts. `ran_fast()` tells if that set's code has
/// run.
inline void for_each_setting(const std::function<void(const std::function<bool()>& ran_fast)>& test) {
  for (const std::string& name : instruction_sets()) {
    for (const int count : {1, 3}) {
      INFO(name << ", threads: " << count);
      set_instruction_set(name);
      set_threads(count);
      manual_seed(count);
      kernels::take_noted_target();
      test([&] { return kernels::take_noted_target() == name; });
    }
  }
  set_instruction_set(instruction_sets().front());
  set_threads(0);
}

inline Index from_to(Index low, Index high) { return low + generator().below(high - low + 1); }
inline Tensor as_float64(const Tensor& x) { return x.to(DType::float64); }

/// Small whole numbers: every sum is exact, and ties are common.
inline Tensor whole_numbers(const Shape& shape) {
  return map(uniform(shape, -2, 3), [](auto v) { return std::floor(v); });
}

/// Equal in every element, where a NaN equals a NaN. Unlike `distance`, it is quick in an unoptimised test.
inline bool same(const Tensor& got, const Tensor& expected) {
  if (got.shape() != expected.shape()) return false;
  const Values a = got.to_vector(), b = expected.to_vector();
  const double *x = a.data(), *y = b.data();
  for (std::size_t i = 0, count = a.size(); i < count; ++i) {
    if (x[i] != y[i] && !(std::isnan(x[i]) && std::isnan(y[i]))) return false;
  }
  return true;
}
