// Exercise 11: a convolution that wraps around. docs/course/11-convolution.md explains it.
#pragma once

#include <milgrad/apps/exercises/given.hpp>

/// image: [H, W] -> [k k, H W]. Column i W + j is the k x k patch whose top left pixel is (i, j), row by row.
/// A patch that passes the right edge goes on at the left one, and likewise from the bottom to the top.
inline Tensor unfold_around(const Tensor& image, Index k) { todo("unfold_around"); }

/// The backward pass of unfold_around: [k k, H W] -> [H, W]
inline Tensor fold_around(const Tensor& columns, Index k, Index height, Index width) { todo("fold_around"); }

/// image: [H, W], filters: [O, k, k] -> [O, H, W], with gradients for both
inline Variable convolve_around(const Variable& image, const Variable& filters) { todo("convolve_around"); }
