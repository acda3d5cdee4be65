#include <milgrad/tensor/windows.hpp>

#include <milgrad/tensor/kernels/fast.hpp>
#include <milgrad/tensor/reduce.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad::detail {
namespace {

/// A rectangle of pixels in a contiguous tensor.
struct Window {
  Index corner, height, width, row_step;

  template <class Visit>
  void for_each_pixel(Visit visit) const {
    for (Index y = 0; y < height; ++y) {
      for (Index x = 0; x < width; ++x) visit(corner + y * row_step + x);
    }
  }

  template <class T>
  Index first_maximum(const T* pixels) const {
    Index best = corner;
    for_each_pixel([&](Index pixel) { best = beats(pixels[pixel], pixels[best]) ? pixel : best; });
    return best;
  }
};

}  // namespace

Windows::Windows(const Shape& input) : input_(input) {
  require(input.rank() == 4, "pooling: needs input [N, C, H, W], not {}", input);
}

Windows Windows::fixed(const Shape& input, Size2d size, Size2d stride, Size2d padding) {
  Windows windows(input);
  require(std::min({size.height, size.width, stride.height, stride.width}) >= 1,
          "pooling: the window and the stride must be at least 1");
  require(std::min(padding.height, padding.width) >= 0 && 2 * padding.height <= size.height &&
              2 * padding.width <= size.width,
          "pooling: needs a padding of at most half the window");
  const auto ranges = [&](Index length, Index window, Index step, Index border) {
    require(window <= length + 2 * border, "pooling: window {}x{} is larger than the input {}", size.height,
            size.width, input);
    std::vector<Range> all;
    for (Index at = -border; at + window <= length + border; at += step)
      all.push_back({std::max<Index>(0, at), std::min(length, at + window)});
    return all;
  };
  windows.rows_ = ranges(input[2], size.height, stride.height, padding.height);
  windows.columns_ = ranges(input[3], size.width, stride.width, padding.width);
  windows.tiles_by_2x2_ = size == 2 && stride == 2 && padding == 0 && input[2] % 2 == 0 && input[3] % 2 == 0;
  return windows;
}

Windows Windows::adaptive(const Shape& input, Size2d output) {
  Windows windows(input);
  require(output.height >= 1 && output.width >= 1, "pooling: the output size must be at least 1");
  // Window i of n spans floor(i length / n) to ceil((i + 1) length / n), as in PyTorch.
  const auto part = [](Index i, Index n, Index length) {
    return Range{i * length / n, ((i + 1) * length + n - 1) / n};
  };
  for (Index i = 0; i < output.height; ++i) windows.rows_.push_back(part(i, output.height, input[2]));
  for (Index i = 0; i < output.width; ++i) windows.columns_.push_back(part(i, output.width, input[3]));
  return windows;
}

Shape Windows::output_shape() const {
  return {input_[0], input_[1], std::ssize(rows_), std::ssize(columns_)};
}

/// Calls visit(position in the output, window) for each window. Threads take whole planes.
template <class Visit>
void Windows::for_each_window(Visit visit) const {
  const Index height = input_[2], width = input_[3];
  parallel_for(input_[0] * input_[1], grain_for(4 * height * width), [&](Index begin, Index end) {
    Index position = begin * std::ssize(rows_) * std::ssize(columns_);
    for (Index plane = begin; plane < end; ++plane) {
      for (const Range row : rows_) {
        for (const Range column : columns_) {
          const Index corner = (plane * height + row.begin) * width + column.begin;
          visit(position++, Window{corner, row.end - row.begin, column.end - column.begin, width});
        }
      }
    }
  });
}

Tensor Windows::average(const Tensor& x) const {
  if (auto y = tiles_by_2x2_ ? fast::pool_2x2(fast::Reduction::sum, x) : std::nullopt) return *y;
  const Tensor input = x.contiguous();
  Tensor y = Tensor::empty(output_shape(), x.dtype());
  with_dtype(x.dtype(), [&]<class T>(T) {
    for_each_window([pixels = input.data<T>(), means = y.mutable_data<T>()](Index i, Window window) {
      double total = 0;
      window.for_each_pixel([&](Index pixel) { total += pixels[pixel]; });
      means[i] = T(total / double(window.height * window.width));
    });
  });
  return y;
}

Tensor Windows::spread(const Tensor& dy) const {
  if (auto dx = tiles_by_2x2_ ? fast::pool_2x2_gradient(fast::Reduction::sum, {}, dy) : std::nullopt)
    return *dx;
  const Tensor gradient = dy.contiguous();
  Tensor dx = Tensor::zeros(input_, dy.dtype());
  with_dtype(dy.dtype(), [&]<class T>(T) {
    for_each_window([from = gradient.data<T>(), to = dx.mutable_data<T>()](Index i, Window window) {
      const T share = from[i] / T(window.height * window.width);
      window.for_each_pixel([=](Index pixel) { to[pixel] += share; });
    });
  });
  return dx;
}

Tensor Windows::max(const Tensor& x) const {
  if (auto y = fast::max_pool(x, rows_, columns_)) return *y;
  if (auto y = tiles_by_2x2_ ? fast::pool_2x2(fast::Reduction::max, x) : std::nullopt) return *y;
  const Tensor input = x.contiguous();
  return pick(input, input);
}

Tensor Windows::pick(const Tensor& values, const Tensor& x) const {
  const Tensor source = values.contiguous(), input = x.contiguous();
  Tensor y = Tensor::empty(output_shape(), x.dtype());
  with_dtype(x.dtype(), [&]<class T>(T) {
    const T *pixels = input.data<T>(), *from = source.data<T>();
    for_each_window([=, to = y.mutable_data<T>()](Index i, Window window) {
      to[i] = from[window.first_maximum(pixels)];
    });
  });
  return y;
}

Tensor Windows::route(const Tensor& dy, const Tensor& x) const {
  if (auto dx = tiles_by_2x2_ ? fast::pool_2x2_gradient(fast::Reduction::max, x, dy) : std::nullopt)
    return *dx;
  const Tensor gradient = dy.contiguous(), input = x.contiguous();
  Tensor dx = Tensor::zeros(input_, dy.dtype());
  with_dtype(dy.dtype(), [&]<class T>(T) {
    const T *pixels = input.data<T>(), *from = gradient.data<T>();
    for_each_window([=, to = dx.mutable_data<T>()](Index i, Window window) {
      to[window.first_maximum(pixels)] += from[i];
    });
  });
  return dx;
}

}  // namespace milgrad::detail
