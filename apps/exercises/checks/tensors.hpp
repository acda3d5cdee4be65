// Making and comparing milgrad's tensors.
#pragma once

#include <milgrad/apps/exercises/checks/check.hpp>
#include <milgrad/apps/exercises/given.hpp>

namespace course {

inline Tensor doubles(const Shape& shape, const Numbers& numbers) {
  return Tensor::from(shape, numbers, DType::float64);
}

inline Tensor random_doubles(const Shape& shape, Random& random) {
  return doubles(shape, random.numbers(static_cast<int>(shape.count())));
}

inline void expect_tensor(const std::string& what, const Tensor& got, const Tensor& right,
                          const Mistakes& mistakes = {}, double tolerance = 1e-12) {
  if (!got.defined()) fail(what + " is undefined.");
  if (got.shape() != right.shape())
    fail(fmt::format("{} has the shape {}, but should have {}.", what, got.shape(), right.shape()));
  if (got.dtype() != right.dtype()) {
    fail(fmt::format("{} is {}, but should be {}.", what, name_of(got.dtype()), name_of(right.dtype())),
         "A new tensor is float32, unless you pass the input's dtype() as the last argument.");
  }
  expect(what, got.to_vector(), right.to_vector(), mistakes, tolerance,
         right.rank() > 1 ? right.size(-1) : 0);
}

}  // namespace course
