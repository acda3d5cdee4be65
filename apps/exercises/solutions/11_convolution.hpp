// Exercise 11: a convolution that wraps around. docs/course/11-convolution.md explains it.
#pragma once

#include <milgrad/apps/exercises/given.hpp>

/// image: [H, W] -> [k k, H W]. Column i W + j is the k x k patch whose top left pixel is (i, j), row by row.
/// A patch that passes the right edge goes on at the left one, and likewise from the bottom to the top.
inline Tensor unfold_around(const Tensor& image, Index k) {
  const Index height = image.size(0), width = image.size(1);
  std::vector<double> columns;
  for (Index tap = 0; tap < k * k; ++tap) {
    for (Index i = 0; i < height; ++i) {
      for (Index j = 0; j < width; ++j)
        columns.push_back(image.at({(i + tap / k) % height, (j + tap % k) % width}));
    }
  }
  return Tensor::from({k * k, height * width}, columns, image.dtype());
}

/// The backward pass of unfold_around: [k k, H W] -> [H, W]
inline Tensor fold_around(const Tensor& columns, Index k, Index height, Index width) {
  std::vector<double> image(height * width);
  for (Index tap = 0; tap < k * k; ++tap) {
    for (Index i = 0; i < height; ++i) {
      for (Index j = 0; j < width; ++j)
        image[(i + tap / k) % height * width + (j + tap % k) % width] += columns.at({tap, i * width + j});
    }
  }
  return Tensor::from({height, width}, image, columns.dtype());
}

/// image: [H, W], filters: [O, k, k] -> [O, H, W], with gradients for both
inline Variable convolve_around(const Variable& image, const Variable& filters) {
  const Index k = filters.size(1), height = image.size(0), width = image.size(1);
  const Variable columns = record_op(
      "unfold_around", unfold_around(image.value(), k), {image},
      [=](const Tensor& dy, InputGrads& grads) { grads.add(0, fold_around(dy, k, height, width)); });
  return reshape(matmul(reshape(filters, {-1, k * k}), columns), {-1, height, width});
}
