// Exercise 9: views and strides. docs/course/09-strides.md explains it.
#pragma once

#include <milgrad/apps/exercises/given.hpp>

/// A way to read memory. It has a size and a stride for each axis, and holds no numbers.
struct View {
  std::vector<Index> shape, strides;
  Index offset = 0;
};

/// The place in memory of the element that comes n-th, from 0, when the view is read row by row.
inline Index place(const View& view, Index n) { todo("place"); }

/// Swaps the axes a and b.
inline View transposed(View view, Index a, Index b) { todo("transposed"); }

/// Keeps the positions from `begin` up to, but not including, `end` along one axis.
inline View sliced(View view, Index axis, Index begin, Index end) { todo("sliced"); }

/// Broadcasts an axis of size 1 to the size `count`.
inline View repeated(View view, Index axis, Index count) { todo("repeated"); }

/// Reads one axis from its end to its start.
inline View reversed(View view, Index axis) { todo("reversed"); }

/// Takes a view of one axis. Row i of the result is the `size` elements that begin at element i.
inline View windows(const View& line, Index size) { todo("windows"); }
