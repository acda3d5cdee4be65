// The one loop behind every elementwise operation: it walks any strides, and so any view or broadcast.
#pragma once

#include <functional>

#include <milgrad/tensor/runtime/vectorised.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad {
namespace detail {

/// An offset, or a step, in each of out, a and b.
using Offsets = std::array<Index, 3>;

/// A stretch of elements that lies along one line in each of three tensors.
struct Run {
  Offsets start, step;
  Index length;

  bool has_steps(Index out, Index a, Index b) const { return step[0] == out && step[1] == a && step[2] == b; }
};

/// Covers three tensors of one shape with runs, as long as their strides allow. Large ones use all threads.
void for_each_run(const Tensor& out, const Tensor& a, const Tensor& b,
                  const std::function<void(const Run&)>& visit);

/// z = f(x, y) along one run.
template <class T, class F>
void zip_run(T* z, const T* x, const T* y, const Run& run, const F& f) {
  const auto loop = [=, length = run.length, &f](Index z_step, Index x_step, Index y_step) {
    for (Index i = 0; i < length; ++i) z[i * z_step] = T(f(x[i * x_step], y[i * y_step]));
  };
  // The same loop for the common steps: where they are constants, the compiler uses vectors.
  if constexpr (std::is_same_v<T, float>) {
    if (run.has_steps(1, 1, 1)) return vectorised([=] { loop(1, 1, 1); });
    if (run.has_steps(1, 1, 0)) return vectorised([=] { loop(1, 1, 0); });
    if (run.has_steps(1, 0, 1)) return vectorised([=] { loop(1, 0, 1); });
  }
  loop(run.step[0], run.step[1], run.step[2]);
}

/// out = f(a, b), with a and b broadcast to out's shape. `out` may be `a` itself.
template <class F>
void zip_into(Tensor& out, const Tensor& a, const Tensor& b, F f, std::string_view op) {
  require_one_dtype(op, {out.dtype(), a.dtype(), b.dtype()});
  with_dtype(out.dtype(), [&]<class T>(T) {
    const T *x = a.data<T>(), *y = b.data<T>();
    T* z = out.mutable_data<T>();
    for_each_run(out, broadcast_to(a, out.shape()), broadcast_to(b, out.shape()), [&](const Run& run) {
      zip_run(z + run.start[0], x + run.start[1], y + run.start[2], run, f);
    });
  });
}

}  // namespace detail

/// f(a, b) for each pair of elements, with broadcasting. `f` takes floats or doubles, in any order and on
/// any thread, so it must have no side effects. `op` is the name in an error.
template <class F>
Tensor zip(const Tensor& a, const Tensor& b, F f, std::string_view op = "zip") {
  Tensor out = Tensor::empty(detail::broadcast_shapes(a.shape(), b.shape(), op), a.dtype());
  detail::zip_into(out, a, b, f, op);
  return out;
}

/// f(x) for each element. As for `zip`, `f` must have no side effects.
template <class F>
Tensor map(const Tensor& x, F f) {
  return zip(x, x, [f](auto value, auto) { return f(value); });
}

}  // namespace milgrad
