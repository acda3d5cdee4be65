// The doors to the kernels of rows.hpp, which share the rows among the threads.
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/kernels/fast.hpp>
#include <milgrad/tensor/kernels/rows.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad::fast {
namespace {

/// A contiguous tensor as [outer, length, inner], where `length` covers the last run of reduced axes.
struct Folded {
  Folded(const Shape& shape, const Shape& kept) : result(shape) {
    Index axis = shape.rank() - 1;
    for (; axis >= 0 && shape[axis] == kept[axis]; --axis) inner *= shape[axis];
    for (; axis >= 0 && kept[axis] == 1; --axis) length *= std::exchange(result[axis], 1);
    outer = shape.count() / (length * inner);
  }
  Index outer = 1, length = 1, inner = 1;
  Shape result;
};

Tensor reduce_last_run(Reduction reduction, const Tensor& x, const Folded& f) {
  Tensor y = Tensor::empty(f.result);
  const float* from = x.data<float>();
  float* to = y.mutable_data<float>();
  // With few results, each is cut into parts, which are combined in order.
  const Index pieces = detail::pieces_for(f.outer * f.length, detail::grain_for(f.inner));
  const Index parts = f.outer >= 4 * pieces ? 1 : std::min(pieces, f.length);
  const kernels::Buffer<double> totals(f.outer * parts * f.inner);
  detail::run_pieces(pieces, [&](Index piece) {
    for (Index i = f.outer * parts * piece / pieces; i < f.outer * parts * (piece + 1) / pieces; ++i) {
      const Index begin = f.length * (i % parts) / parts, end = f.length * (i % parts + 1) / parts;
      const float* first = from + (i / parts * f.length + begin) * f.inner;
      kernels::reduce_rows(reduction, first, end - begin, f.inner, &totals[i * f.inner]);
    }
  });
  for (Index o = 0; o < f.outer; ++o) {
    double* total = &totals[o * parts * f.inner];
    for (Index part = 1; part < parts; ++part) {
      std::transform(total, total + f.inner, total + part * f.inner, total, [=](double a, double b) {
        if (reduction == Reduction::sum) return a + b;
        return detail::beats(b, a) ? b : a;
      });
    }
    std::copy_n(total, f.inner, to + o * f.inner);
  }
  return y;
}

/// A tensor like x. Calls kernel(row, from, to) to make each of its rows from x's, side by side.
template <class RowKernel>
Tensor map_rows(const Tensor& x, Index length, RowKernel kernel) {
  const Tensor input = x.contiguous();
  Tensor y = Tensor::empty(x.shape());
  const float* from = input.data<float>();
  float* to = y.mutable_data<float>();
  kernels::parallel_for(x.count() / length, detail::grain_for(2 * length), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) kernel(row, from + row * length, to + row * length);
  });
  return y;
}

/// Whether only axes of size 1 follow this one, and the kernels apply.
bool lies_in_rows(const Tensor& x, Index axis) {
  return detail::row_major_strides(x.shape())[x.shape().resolve(axis, "softmax")] == 1 && enabled_for(x);
}

}  // namespace

std::optional<Tensor> reduce(Reduction reduction, const Tensor& x, const Shape& kept) {
  if (!enabled_for(x)) return std::nullopt;
  Tensor y = x.contiguous();
  while (y.shape() != kept) y = reduce_last_run(reduction, y, Folded(y.shape(), kept));
  return y;
}

std::optional<Tensor> max_mask(const Tensor& x, const Tensor& top) {
  const Folded f(x.shape(), top.shape());
  if (!enabled_for(x) || f.result != top.shape()) return std::nullopt;
  const Tensor input = x.contiguous();
  Tensor mask = Tensor::empty(x.shape());
  const float *values = input.data<float>(), *tops = top.data<float>();
  float* is_first = mask.mutable_data<float>();
  kernels::parallel_for(f.outer, detail::grain_for(f.length * f.inner), [&](Index begin, Index end) {
    const kernels::Buffer<float> open(f.inner);  // 1 until the maximum has been met
    for (Index o = begin; o < end; ++o) {
      std::fill_n(open.data(), f.inner, 1.0F);
      for (Index row = o * f.length; row < (o + 1) * f.length; ++row) {
        for (Index i = 0; i < f.inner; ++i) {
          const float value = values[row * f.inner + i];
          const float hit = open[i] * float((value == tops[o * f.inner + i]) + std::isnan(value));
          is_first[row * f.inner + i] = hit;
          open[i] -= hit;
        }
      }
    }
  });
  return mask;
}

std::optional<Tensor> softmax(const Tensor& x, Index axis) {
  if (!lies_in_rows(x, axis)) return std::nullopt;
  const Index n = x.size(axis);
  return map_rows(x, n, [=](Index, const float* from, float* to) { kernels::softmax_row(from, to, n); });
}

std::optional<Tensor> softmax_gradient(const Tensor& y, const Tensor& dy, Index axis) {
  if (!lies_in_rows(y, axis) || !y.is_contiguous()) return std::nullopt;
  const Index n = y.size(axis);
  return map_rows(dy, n, [n, weights = y.data<float>()](Index row, const float* from, float* to) {
    kernels::softmax_row_gradient(weights + row * n, from, to, n);
  });
}

/// x is not kept: y / factors is x less its mean, which has the same output and the same derivatives.
std::optional<Fused> layer_norm(const Tensor& x, double epsilon) {
  if (!enabled_for(x)) return std::nullopt;
  const Index n = x.size(-1);
  Tensor factors = Tensor::empty(x.shape().with(x.rank() - 1, 1));
  float* factor = factors.mutable_data<float>();
  const Tensor y = map_rows(x, n, [=](Index row, const float* from, float* to) {
    factor[row] = kernels::normalize_row(from, epsilon, to, n);
  });
  const auto gradients = [=](const Tensor& dy, bool) {
    const float *outputs = y.data<float>(), *saved = factors.data<float>();
    return std::vector{map_rows(dy, n, [=](Index row, const float* from, float* to) {
      kernels::normalize_row_gradient(outputs + row * n, saved[row], from, to, n);
    })};
  };
  return Fused{y, gradients, [=] { return std::vector{y / factors}; }};
}

}  // namespace milgrad::fast
