// An op that is made of other ops needs no derivative of its own. Written as a template, it serves Tensors
// and Variables alike.
#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {
namespace detail {

template <class T>
concept Array = std::same_as<T, Tensor> || std::same_as<T, Variable>;

inline Tensor value_of(const Tensor& x) { return x; }
inline Tensor value_of(const Variable& x) { return x.value(); }

/// A constant with the dtype of `like`.
template <Array T>
T constant_like(const T& like, double value, const Shape& shape = {}) {
  return Tensor::full(shape, value, value_of(like).dtype());
}

}  // namespace detail

/// Constants with the shape and dtype of x.
template <detail::Array T>
Tensor zeros_like(const T& x) {
  return Tensor::zeros(x.shape(), x.dtype());
}
template <detail::Array T>
Tensor ones_like(const T& x) {
  return Tensor::ones(x.shape(), x.dtype());
}

}  // namespace milgrad
