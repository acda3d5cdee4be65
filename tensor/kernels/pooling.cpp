// The commonest pooling. Row r of the output, counted on through all planes, comes from rows 2r and 2r + 1.
#include <cmath>

#include <milgrad/tensor/kernels/fast.hpp>
#include <milgrad/tensor/runtime/vectorised.hpp>

namespace milgrad::fast {
namespace {

/// The larger, or a NaN.
float max_or_nan(float a, float b) { return b > a || std::isnan(b) ? b : a; }

void pool_row(Reduction reduction, const float* top, const float* bottom, float* __restrict y, Index width) {
  if (reduction == Reduction::sum) {
    for (Index i = 0; i < width; ++i)
      y[i] = 0.25F * ((top[2 * i] + top[2 * i + 1]) + (bottom[2 * i] + bottom[2 * i + 1]));
    return;
  }
  for (Index i = 0; i < width; ++i)
    y[i] = max_or_nan(max_or_nan(top[2 * i], top[2 * i + 1]), max_or_nan(bottom[2 * i], bottom[2 * i + 1]));
}

void spread_row(const float* dy, float* __restrict dtop, float* __restrict dbottom, Index width) {
  for (Index i = 0; i < width; ++i)
    dtop[2 * i] = dtop[2 * i + 1] = dbottom[2 * i] = dbottom[2 * i + 1] = 0.25F * dy[i];
}

void route_row(const float* top, const float* bottom, const float* dy, float* __restrict dtop,
               float* __restrict dbottom, Index width) {
  for (Index i = 0; i < width; ++i) {
    const float a = top[2 * i], b = top[2 * i + 1], c = bottom[2 * i], d = bottom[2 * i + 1];
    const float best = max_or_nan(max_or_nan(a, b), max_or_nan(c, d));
    float left = dy[i];  // goes to the first that is the maximum
    const auto take = [&](float value) {
      const bool wins = value == best || std::isnan(value);
      const float share = wins ? left : 0;
      left = wins ? 0 : left;
      return share;
    };
    dtop[2 * i] = take(a);
    dtop[2 * i + 1] = take(b);
    dbottom[2 * i] = take(c);
    dbottom[2 * i + 1] = take(d);
  }
}

/// Calls visit(where the row starts in the output) for each row, side by side.
template <class Visit>
void for_each_pooled_row(const Tensor& y, Visit visit) {
  const Index width = y.size(3);
  kernels::parallel_for(y.count() / width, detail::grain_for(4 * width), [&](Index begin, Index end) {
    detail::vectorised([=] {
      for (Index row = begin; row < end; ++row) visit(row * width);
    });
  });
}

}  // namespace

std::optional<Tensor> pool_2x2(Reduction reduction, const Tensor& x) {
  if (!enabled_for(x)) return std::nullopt;
  const Tensor input = x.contiguous();
  const Index width = x.size(3) / 2;
  Tensor y = Tensor::empty({x.size(0), x.size(1), x.size(2) / 2, width});
  for_each_pooled_row(y, [=, from = input.data<float>(), to = y.mutable_data<float>()](Index at) {
    pool_row(reduction, from + 4 * at, from + 4 * at + 2 * width, to + at, width);
  });
  return y;
}

std::optional<Tensor> pool_2x2_gradient(Reduction reduction, const Tensor& x, const Tensor& dy) {
  if (!enabled_for(dy)) return std::nullopt;
  const Tensor gradient = dy.contiguous();
  const Index width = dy.size(3);
  Tensor dx = Tensor::empty({dy.size(0), dy.size(1), 2 * dy.size(2), 2 * width});
  const float* from = gradient.data<float>();
  float* to = dx.mutable_data<float>();
  if (reduction == Reduction::sum) {
    for_each_pooled_row(
        dy, [=](Index at) { spread_row(from + at, to + 4 * at, to + 4 * at + 2 * width, width); });
    return dx;
  }
  const Tensor input = x.contiguous();
  for_each_pooled_row(dy, [=, pixels = input.data<float>()](Index at) {
    const Index top = 4 * at, bottom = top + 2 * width;
    route_row(pixels + top, pixels + bottom, from + at, to + top, to + bottom, width);
  });
  return dx;
}

}  // namespace milgrad::fast
