#pragma once

#include "tensors.hpp"

namespace course {

/// Reads the view row by row, from a memory that holds 1, 2, 3 and so on.
inline Numbers elements_of(const View& view) {
  Index count = 1;
  for (const Index size : view.shape) count *= size;
  Numbers elements;
  for (Index n = 0; n < count; ++n) elements.push_back(static_cast<double>(place(view, n) + 1));
  return elements;
}

inline void expect_view(const View& view, const Numbers& shape, const Numbers& elements,
                        const Mistakes& mistakes = {}) {
  expect("The shape", {view.shape.begin(), view.shape.end()}, shape);
  expect("The number of strides", {static_cast<double>(view.strides.size())},
         {static_cast<double>(shape.size())});
  expect(fmt::format("With the strides [{}] and the offset {}, what it reads", fmt::join(view.strides, ", "),
                     view.offset),
         elements_of(view), elements, mistakes);
}

inline void exercise_9() {
  const View x = {{2, 3}, {3, 1}, 0};
  check(
      "place, for the four views of the picture",
      "Split n into a position with % and /, from the last axis to the first. Multiply each part by its "
      "stride.",
      [&] {
        expect_view(x, {2, 3}, {1, 2, 3, 4, 5, 6},
                    {{{1, 4, 2, 5, 3, 6}, "You read column by column. The last axis moves fastest."}});
        expect_view({{3, 2}, {1, 3}, 0}, {3, 2}, {1, 4, 2, 5, 3, 6});
        expect_view({{2, 2}, {3, 1}, 1}, {2, 2}, {2, 3, 5, 6}, {{{1, 2, 4, 5}, "You left out the offset."}});
        expect_view({{2, 3}, {0, 1}, 3}, {2, 3}, {4, 5, 6, 4, 5, 6});
      });
  check("place, for one axis and for three", "Loop over the axes, however many there are.", [] {
    expect_view({{3}, {2}, 1}, {3}, {2, 4, 6});
    expect_view({{2, 2, 2}, {1, 4, 2}, 0}, {2, 2, 2}, {1, 3, 5, 7, 2, 4, 6, 8});
  });
  check("the transpose of [[1, 2, 3], [4, 5, 6]]", "An axis takes both its size and its stride with it.",
        [&] {
          expect_view(transposed(x, 0, 1), {3, 2}, {1, 4, 2, 5, 3, 6});
        });
  check("its last two columns, and then their last row",
        "The view starts `begin` steps further along the axis, and one step is that axis's stride.", [&] {
          expect_view(sliced(x, 1, 1, 3), {2, 2}, {2, 3, 5, 6});
          expect_view(sliced(sliced(x, 1, 1, 3), 0, 1, 2), {1, 2}, {5, 6},
                      {{{4, 5}, "The view had an offset already. Add to it."}});
        });
  check("its last row, twice", "A step along a repeated axis must stay in the same place.", [&] {
    expect_view(repeated(sliced(x, 0, 1, 2), 0, 2), {2, 3}, {4, 5, 6, 4, 5, 6});
  });
  check("its rows in reverse, and its last two columns in reverse",
        "Start at the axis's last position, and step backwards. A stride may be negative.", [&] {
          expect_view(reversed(x, 0), {2, 3}, {4, 5, 6, 1, 2, 3});
          expect_view(reversed(sliced(x, 1, 1, 3), 1), {2, 2}, {3, 2, 6, 5});
          expect_view(reversed(reversed(x, 0), 0), {2, 3}, {1, 2, 3, 4, 5, 6});
        });
  check("the windows of 3 in [1, 2, 3, 4], and of 2 in [2, 4, 6, 8]",
        "The next window starts one element further on, and so does the next element of a window. One "
        "element is the line's stride.",
        [] {
          expect_view(windows({{4}, {1}, 0}, 3), {2, 3}, {1, 2, 3, 2, 3, 4});
          expect_view(windows({{4}, {2}, 1}, 2), {3, 2}, {2, 4, 4, 6, 6, 8});
        });
  check("transposes and slices of three axes agree with milgrad's",
        "Use the axes that you are given, and not always 0 and 1.", [] {
          Random random(9);
          for (int chain = 0; chain < 20; ++chain) {
            View view = {{2, 3, 4}, {12, 4, 1}, 0};
            Tensor tensor = reshape(arange(24) + 1, {2, 3, 4});
            for (int step = 0; step < 2; ++step) {
              const Index a = random.below(3), b = random.below(3), end = tensor.size(b),
                          begin = end > 1 ? random.below(2) : 0;
              view = sliced(transposed(view, a, b), a, begin, end);
              tensor = slice(transpose(tensor, a, b), a, begin, end);
              expect_view(view, {tensor.shape().begin(), tensor.shape().end()}, tensor.to_vector());
            }
          }
        });
}

inline const bool has_9 = add_exercise(9, exercise_9);

}  // namespace course
