// Exercise 16: a vision transformer. docs/course/16-transformer.md explains it.
#pragma once

#include <milgrad/apps/exercises/given.hpp>

/// Cuts an image into squares of side x side pixels, row by row, and makes a row of each.
/// image: [height, width] -> [squares, side * side]
inline Variable tokens_of(const Variable& image, Index side) {
  const Variable blocks = reshape(image, {image.size(0) / side, side, image.size(1) / side, side});
  return reshape(transpose(blocks, 1, 2), {-1, side * side});
}

/// One head, in which each token pools all the tokens.
/// z: [tokens, width];  Q, K: [width, d];  V: [width, out] -> [tokens, out]
inline Variable self_attention(const Variable& z, const Variable& Q, const Variable& K, const Variable& V) {
  const Variable scores = matmul(matmul(z, Q), transpose(matmul(z, K))) / std::sqrt(Q.size(1));
  return matmul(softmax(scores, 1), matmul(z, V));
}
