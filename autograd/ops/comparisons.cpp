#include <milgrad/autograd/ops/comparisons.hpp>

#include <milgrad/autograd/ops/derivatives.hpp>

namespace milgrad {
namespace {

/// x where the mask is `wanted`, and 0 elsewhere. A product would not do: 0 times NaN is NaN.
template <class T>
T only_where(const Tensor& mask, bool wanted, const T& x) {
  return detail::scale_by(
      x, mask.to(x.dtype()), [wanted](auto v, auto m) { return (m != 0) == wanted ? v : 0; }, "where");
}

/// y is a or b.  da = dy where a won, dy / 2 on a tie; likewise db
Variable winner(const char* name, const Tensor& y, const Variable& a, const Variable& b) {
  return record_op(name, y, {a, b}, [y, a = a.value(), b = b.value()](const auto& dy, auto& grads) {
    const Tensor a_won = grads.constant(y) == grads.constant(a),
                 b_won = grads.constant(y) == grads.constant(b);
    const auto share = dy / (1 + a_won * b_won);
    if (grads.wants(0)) grads.add(0, sum_to(where(a_won, share, 0), a.shape()));
    if (grads.wants(1)) grads.add(1, sum_to(where(b_won, share, 0), b.shape()));
  });
}

}  // namespace

Tensor where(const Tensor& mask, const Tensor& a, const Tensor& b) {
  return zip(only_where(mask, true, a), only_where(mask, false, b), std::plus(), "where");
}

/// da = dy where the mask holds,  db = dy elsewhere
Variable where(const Tensor& mask, const Variable& a, const Variable& b) {
  return record_op("where", where(mask, a.value(), b.value()), {a, b},
                   [mask, a = a.shape(), b = b.shape()](const auto& dy, auto& grads) {
                     const Tensor holds = grads.constant(mask);
                     if (grads.wants(0)) grads.add(0, sum_to(only_where(holds, true, dy), a));
                     if (grads.wants(1)) grads.add(1, sum_to(only_where(holds, false, dy), b));
                   });
}

Tensor maximum(const Tensor& a, const Tensor& b) {
  return zip(
      a, b, [](auto u, auto v) { return u > v || std::isnan(u) ? u : v; }, "maximum");
}

Tensor minimum(const Tensor& a, const Tensor& b) {
  return zip(
      a, b, [](auto u, auto v) { return u < v || std::isnan(u) ? u : v; }, "minimum");
}

Variable maximum(const Variable& a, const Variable& b) {
  return winner("maximum", maximum(a.value(), b.value()), a, b);
}

Variable minimum(const Variable& a, const Variable& b) {
  return winner("minimum", minimum(a.value(), b.value()), a, b);
}

Tensor clamp(const Tensor& x, double low, double high) {
  require(low <= high, "clamp: the bounds [{}, {}] hold no number", low, high);
  return map(x, [low, high]<class T>(T v) { return std::clamp(v, T(low), T(high)); });
}

/// dx = dy where x is within the bounds, or on one
Variable clamp(const Variable& x, double low, double high) {
  const Tensor y = clamp(x.value(), low, high);
  return record_op("clamp", y, {x}, [x = x.value(), y](const auto& dy, auto& grads) {
    grads.add(0, only_where(grads.constant(x) == grads.constant(y), true, dy));
  });
}

bool allclose(const Variable& a, const Variable& b, double rtol, double atol) {
  const auto is_far = [=](double u, double v) {
    const bool is_near = std::isfinite(v) && std::abs(u - v) <= atol + rtol * std::abs(v);
    return u != v && !is_near;
  };
  return max(zip(a.value(), b.value(), is_far, "allclose")).item() == 0;
}

Tensor abs(const Tensor& x) {
  return map(x, [](auto v) { return std::abs(v); });
}

/// dx = dy sign(x), which is 0 at 0
Variable abs(const Variable& x) {
  return record_op("abs", abs(x.value()), {x}, [x = x.value()](const auto& dy, auto& grads) {
    grads.add(0, dy * sign(grads.constant(x)));
  });
}

}  // namespace milgrad
