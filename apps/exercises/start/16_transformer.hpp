// Exercise 16: a vision transformer. docs/course/16-transformer.md explains it.
#pragma once

#include <milgrad/apps/exercises/given.hpp>

/// Cuts an image into squares of side x side pixels, row by row, and makes a row of each.
/// image: [height, width] -> [squares, side * side]
inline Variable tokens_of(const Variable& image, Index side) { todo("tokens_of"); }

/// One head, in which each token pools all the tokens.
/// z: [tokens, width];  Q, K: [width, d];  V: [width, out] -> [tokens, out]
inline Variable self_attention(const Variable& z, const Variable& Q, const Variable& K, const Variable& V) {
  todo("self_attention");
}
