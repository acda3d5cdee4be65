#include <milgrad/tensor/windows.hpp>

#include <milgrad/tensor/reduce.hpp>

namespace milgrad::detail {

Windows::Windows(const Shape& input) : input_(input) {
  require(input.rank() == 4, "pooling: needs input [N, C, H, W], not {}", input);
}

Windows Windows::fixed(const Shape& input, Size2d size, Size2d stride) {
  Windows windows(input);
  require(std::min({size.height, size.width, stride.height, stride.width}) >= 1,
          "pooling: the window and the stride must be at least 1");
  require(size.height <= input[2] && size.width <= input[3],
          "pooling: window {}x{} is larger than the input {}", size.height, size.width, input);
  for (Index y = 0; y + size.height <= input[2]; y += stride.height)
    windows.rows_.push_back({y, y + size.height});
  for (Index x = 0; x + size.width <= input[3]; x += stride.width)
    windows.columns_.push_back({x, x + size.width});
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

/// Calls visit(window, pixel, the window's area) for each pixel of each window, in row-major order.
template <class Visit>
void Windows::for_each_pixel(Visit visit) const {
  Index window = 0;
  for (Index plane = 0; plane < input_[0] * input_[1]; ++plane) {
    for (const Range row : rows_) {
      for (const Range column : columns_) {
        const Index area = (row.end - row.begin) * (column.end - column.begin);
        for (Index y = row.begin; y < row.end; ++y) {
          for (Index x = column.begin; x < column.end; ++x)
            visit(window, (plane * input_[2] + y) * input_[3] + x, area);
        }
        ++window;
      }
    }
  }
}

Tensor Windows::average(const Tensor& x) const {
  const std::vector<double> pixels = x.to_vector();
  std::vector<double> means(output_shape().count());
  for_each_pixel(
      [&](Index window, Index pixel, Index area) { means[window] += pixels[pixel] / double(area); });
  return Tensor::from(output_shape(), means, x.dtype());
}

Tensor Windows::spread(const Tensor& dy) const {
  const std::vector<double> values = dy.to_vector();
  std::vector<double> pixels(input_.count());
  for_each_pixel(
      [&](Index window, Index pixel, Index area) { pixels[pixel] += values[window] / double(area); });
  return Tensor::from(input_, pixels, dy.dtype());
}

Tensor Windows::max(const Tensor& x, std::vector<Index>& winners) const {
  const std::vector<double> pixels = x.to_vector();
  std::vector<double> best(output_shape().count());
  winners.assign(best.size(), -1);
  for_each_pixel([&](Index window, Index pixel, Index) {
    if (winners[window] >= 0 && !beats(pixels[pixel], best[window])) return;
    winners[window] = pixel;
    best[window] = pixels[pixel];
  });
  return Tensor::from(output_shape(), best, x.dtype());
}

Tensor Windows::route(const Tensor& dy, const std::vector<Index>& winners) const {
  const std::vector<double> values = dy.to_vector();
  std::vector<double> pixels(input_.count());
  for (std::size_t window = 0; window < winners.size(); ++window) pixels[winners[window]] += values[window];
  return Tensor::from(input_, pixels, dy.dtype());
}

}  // namespace milgrad::detail
