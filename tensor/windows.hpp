// Pooling over windows of an image. Fixed and adaptive pooling differ only in where the windows lie.
#pragma once

#include <milgrad/tensor/convolution.hpp>

namespace milgrad::detail {

class Windows {
 public:
  struct Range {
    Index begin, end;
  };

  /// The windows also slide over a border of `padding`, but hold only the image's own pixels.
  static Windows fixed(const Shape& input, Size2d size, Size2d stride, Size2d padding = 0);
  /// As many windows as `output` asks for, which together cover the image.
  static Windows adaptive(const Shape& input, Size2d output);

  /// [N, C, H, W] -> [N, C, H', W']
  Tensor average(const Tensor& x) const;
  /// The reverse: each window's value is shared evenly among its pixels.
  Tensor spread(const Tensor& dy) const;

  /// [N, C, H, W] -> [N, C, H', W']
  Tensor max(const Tensor& x) const;
  /// Takes from `values` where `max` takes from x.
  Tensor pick(const Tensor& values, const Tensor& x) const;
  /// The reverse: each window's value goes to its first maximum in x.
  Tensor route(const Tensor& dy, const Tensor& x) const;

 private:
  explicit Windows(const Shape& input);
  Shape output_shape() const;
  template <class Visit>
  void for_each_window(Visit visit) const;

  Shape input_;
  std::vector<Range> rows_, columns_;
  bool tiles_by_2x2_ = false;
};

}  // namespace milgrad::detail
