// Exercise 9: views and strides. docs/course/09-strides.md explains it.
#pragma once

#include <milgrad/apps/exercises/given.hpp>

/// A way to read memory. It has a size and a stride for each axis, and holds no numbers.
struct View {
  std::vector<Index> shape, strides;
  Index offset = 0;
};

/// The place in memory of the element that comes n-th, from 0, when the view is read row by row.
inline Index place(const View& view, Index n) {
  Index result = view.offset;
  for (Index axis = std::ssize(view.shape) - 1; axis >= 0; --axis) {
    result += n % view.shape[axis] * view.strides[axis];
    n /= view.shape[axis];
  }
  return result;
}

/// Swaps the axes a and b.
inline View transposed(View view, Index a, Index b) {
  std::swap(view.shape[a], view.shape[b]);
  std::swap(view.strides[a], view.strides[b]);
  return view;
}

/// Keeps the positions from `begin` up to, but not including, `end` along one axis.
inline View sliced(View view, Index axis, Index begin, Index end) {
  view.offset += begin * view.strides[axis];
  view.shape[axis] = end - begin;
  return view;
}

/// Broadcasts an axis of size 1 to the size `count`.
inline View repeated(View view, Index axis, Index count) {
  view.shape[axis] = count;
  view.strides[axis] = 0;
  return view;
}

/// Reads one axis from its end to its start.
inline View reversed(View view, Index axis) {
  view.offset += (view.shape[axis] - 1) * view.strides[axis];
  view.strides[axis] = -view.strides[axis];
  return view;
}

/// Takes a view of one axis. Row i of the result is the `size` elements that begin at element i.
inline View windows(const View& line, Index size) {
  return {{line.shape[0] - size + 1, size}, {line.strides[0], line.strides[0]}, line.offset};
}
