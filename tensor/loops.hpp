// The one loop behind every elementwise operation: it walks any strides, and so any view or broadcast.
#pragma once

#include <functional>

#include <milgrad/tensor/views.hpp>

namespace milgrad {
namespace detail {

/// A stretch of elements that lies along one line in each of three tensors.
struct Run {
  std::array<Index, 3> start, step;
  Index length;
};

/// Covers three tensors of one shape with runs, as long as their strides allow. Large ones use all threads.
void for_each_run(const Tensor& out, const Tensor& a, const Tensor& b,
                  const std::function<void(const Run&)>& visit);

/// out = f(a, b), with a and b broadcast to out's shape. `out` may be `a` itself.
template <class F>
void zip_into(Tensor& out, const Tensor& a, const Tensor& b, F f, std::string_view op) {
  if (a.dtype() != out.dtype() || b.dtype() != out.dtype()) fail("{}: mixed dtypes: float32 and float64", op);
  with_dtype(out.dtype(), [&]<class T>(T) {
    const T *a_data = a.data<T>(), *b_data = b.data<T>();
    T* out_data = out.mutable_data<T>();
    for_each_run(out, broadcast_to(a, out.shape()), broadcast_to(b, out.shape()), [&](const Run& run) {
      T* z = out_data + run.start[0];
      const T *x = a_data + run.start[1], *y = b_data + run.start[2];
      const auto loop = [&](Index z_step, Index x_step, Index y_step) {
        for (Index i = 0; i < run.length; ++i) z[i * z_step] = T(f(x[i * x_step], y[i * y_step]));
      };
      // The same loop three times: with constant steps, the compiler vectorises it.
      if (run.step == std::array<Index, 3>{1, 1, 1}) return loop(1, 1, 1);
      if (run.step == std::array<Index, 3>{1, 1, 0}) return loop(1, 1, 0);
      loop(run.step[0], run.step[1], run.step[2]);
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
