// Reductions. The reduced axes go, or stay with size 1 if `keep` is set.
#pragma once

#include <cmath>

#include <milgrad/tensor/tensor.hpp>

namespace milgrad {

/// One axis (`1`), several (`{0, 2}`), or by default all.
class Axes {
 public:
  Axes() = default;
  Axes(Index axis) : axes_{axis} {}
  template <std::floating_point Number>
  Axes(Number) = delete;  // max(x, 0.5) is not `maximum`, and must not pass for axis 0
  template <std::same_as<bool> Flag>
  Axes(Flag) = delete;  // nor must the flag in sum(x, true) pass for axis 1
  Axes(std::initializer_list<Index> axes) : axes_(axes) {}
  template <std::integral T>
  Axes(const std::vector<T>& axes) : axes_(axes) {}

  /// `shape` with these axes at size 1.
  Shape kept(const Shape& shape) const;
  /// `shape` without these axes.
  Shape dropped(const Shape& shape) const;
  bool contains(Index axis, const Shape& shape) const;

 private:
  Shape axes_;
};

Tensor sum(const Tensor& x, const Axes& axes = {}, bool keep = false);
Tensor mean(const Tensor& x, const Axes& axes = {}, bool keep = false);
Tensor max(const Tensor& x, const Axes& axes = {}, bool keep = false);
Tensor logsumexp(const Tensor& x, const Axes& axes = {}, bool keep = false);
Tensor softmax(const Tensor& x, Index axis);
Tensor log_softmax(const Tensor& x, Index axis);

/// The shape of x, with 1 at the first maximum along the axes and 0 elsewhere.
Tensor max_mask(const Tensor& x, const Axes& axes = {});
/// Undoes a broadcast: sums x down to `shape`.
Tensor sum_to(const Tensor& x, const Shape& shape);

namespace detail {

/// The rule of every maximum in milgrad: the first one wins a tie, and a NaN beats any number.
inline bool beats(double value, double best) {
  return value > best || (std::isnan(value) && !std::isnan(best));
}

}  // namespace detail
}  // namespace milgrad
