// Comparing elements, and choosing between them. All of these broadcast.
#pragma once

#include <cmath>

#include <milgrad/autograd/ops/operands.hpp>
#include <milgrad/tensor/elementwise.hpp>

namespace milgrad {
namespace detail {

/// Two arrays, or an array and a number.
template <class A, class B>
concept Comparable = (Array<A> && (Array<B> || std::is_arithmetic_v<B>)) ||
                     (std::is_arithmetic_v<A> && Array<B>);

template <class A, class B, class Holds>
Tensor compare(const A& a, const B& b, Holds holds) {
  if constexpr (!Array<A>) {
    return compare(constant_like(b, a), b, holds);
  } else if constexpr (!Array<B>) {
    return compare(a, constant_like(a, b), holds);
  } else {
    return zip(value_of(a), value_of(b), holds, "comparison");
  }
}

}  // namespace detail

// A comparison gives a mask, which has no gradient: 1 where it holds and 0 elsewhere, in its operands' dtype.
// clang-format off
template <class A, detail::Comparable<A> B>
Tensor operator<(const A& a, const B& b) { return detail::compare(a, b, std::less()); }
template <class A, detail::Comparable<A> B>
Tensor operator<=(const A& a, const B& b) { return detail::compare(a, b, std::less_equal()); }
template <class A, detail::Comparable<A> B>
Tensor operator>(const A& a, const B& b) { return detail::compare(a, b, std::greater()); }
template <class A, detail::Comparable<A> B>
Tensor operator>=(const A& a, const B& b) { return detail::compare(a, b, std::greater_equal()); }
template <class A, detail::Comparable<A> B>
Tensor operator==(const A& a, const B& b) { return detail::compare(a, b, std::equal_to()); }
template <class A, detail::Comparable<A> B>
Tensor operator!=(const A& a, const B& b) { return detail::compare(a, b, std::not_equal_to()); }
// clang-format on

/// a where the mask is not 0, and b elsewhere. A NaN on the side that is not chosen does no harm.
Tensor where(const Tensor& mask, const Tensor& a, const Tensor& b);
Variable where(const Tensor& mask, const Variable& a, const Variable& b);

/// The larger, or the smaller, of each pair; NaN if either is. On a tie, each gets half of the gradient.
Tensor maximum(const Tensor& a, const Tensor& b);
Tensor minimum(const Tensor& a, const Tensor& b);
Variable maximum(const Variable& a, const Variable& b);
Variable minimum(const Variable& a, const Variable& b);

struct ClampOptions {
  detail::ByName by_name = {};
  double min = -HUGE_VAL, max = HUGE_VAL;
};

/// For one bound alone, write `clamp(x, {.min = 0})` or `clamp(x, {.max = 1})`.
Tensor clamp(const Tensor& x, double low, double high = HUGE_VAL);
Variable clamp(const Variable& x, double low, double high = HUGE_VAL);
template <detail::Array T>
T clamp(const T& x, const ClampOptions& bounds) {
  return clamp(x, bounds.min, bounds.max);
}

/// Whether |a - b| <= atol + rtol |b| everywhere. An infinity is close only to itself, and a NaN to nothing.
bool allclose(const Variable& a, const Variable& b, double rtol = 1e-5, double atol = 1e-8);

Tensor abs(const Tensor& x);
Variable abs(const Variable& x);

// The same with a number for an operand.
template <detail::Array T>
T where(const Tensor& mask, const T& a, double b) {
  return where(mask, a, detail::constant_like(a, b));
}
template <detail::Array T>
T where(const Tensor& mask, double a, const T& b) {
  return where(mask, detail::constant_like(b, a), b);
}
inline Tensor where(const Tensor& mask, double a, double b) { return where(mask, scalar_like(mask, a), b); }
template <detail::Array T>
T maximum(const T& a, double b) {
  return maximum(a, detail::constant_like(a, b));
}
template <detail::Array T>
T minimum(const T& a, double b) {
  return minimum(a, detail::constant_like(a, b));
}

/// x, but `value` where the mask is not 0. The mask must broadcast to x.
template <detail::Array T>
T masked_fill(const T& x, const Tensor& mask, double value) {
  require(detail::broadcast_shapes(x.shape(), mask.shape(), "masked_fill") == x.shape(),
          "masked_fill: the mask {} does not broadcast to {}", mask.shape(), x.shape());
  return where(mask, value, x);
}

}  // namespace milgrad
