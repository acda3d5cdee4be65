#pragma once

#include "tensors.hpp"

namespace course {

/// milgrad's convolution, of the image with its first rows and columns appended.
inline Variable wrapped_conv2d(Variable image, const Variable& filters) {
  const Index k = filters.size(1);
  for (const Index axis : {0, 1}) image = concat(std::vector{image, slice(image, axis, 0, k - 1)}, axis);
  return conv2d(reshape(image, {1, 1, image.size(0), -1}), reshape(filters, {-1, 1, k, k}), Variable())[0];
}

inline void exercise_11() {
  const Tensor image = doubles({2, 3}, {1, 2, 3, 4, 5, 6});
  check("the 2 x 2 patches of [[1, 2, 3], [4, 5, 6]]",
        "Row u k + v of column i W + j is the pixel ((i + u) % H, (j + v) % W).", [&] {
          expect_tensor(
              "The result", unfold_around(image, 2),
              doubles({4, 6}, {1, 2, 3, 4, 5, 6, 2, 3, 1, 5, 6, 4, 4, 5, 6, 1, 2, 3, 5, 6, 4, 2, 3, 1}),
              {{{1, 2, 3, 4, 5, 6, 4, 5, 6, 1, 2, 3, 2, 3, 1, 5, 6, 4, 5, 6, 4, 2, 3, 1},
                "You read each patch column by column. Read it row by row, as the filter is read."}});
        });
  check(
      "folding ones, for k = 2",
      "Each pixel is in four patches, and gets a part from each. Add them up with +=.", [] {
        expect_tensor(
            "The result", fold_around(Tensor::ones({4, 6}, DType::float64), 2, 2, 3),
            doubles({2, 3}, {4, 4, 4, 4, 4, 4}),
            {{{1, 1, 1, 1, 1, 1},
              "Fold does not undo unfold. It adds up the parts, and neither overwrites nor averages them."}});
      });
  check("folding a single 1, in row 1 and column 2",
        "Fold visits the same pairs of places as unfold. Only the direction of the copy differs.", [] {
          Numbers one(24);
          one[6 + 2] = 1;
          expect_tensor("The result", fold_around(doubles({4, 6}, one), 2, 2, 3),
                        doubles({2, 3}, {1, 0, 0, 0, 0, 0}));
        });
  check("the filter [[1, 0], [0, 2]] on [[1, 2, 3], [4, 5, 6]]",
        "Reshape the filters to a row for each, multiply them by the columns, and reshape the product.", [&] {
          expect_tensor("The result", convolve_around(image, doubles({1, 2, 2}, {1, 0, 0, 2})).value(),
                        doubles({1, 2, 3}, {11, 14, 11, 8, 11, 8}));
        });
  check("two 3 x 3 filters on a transposed 4 x 3 image agree with milgrad's conv2d",
        "Take k and the sizes from the arguments. Read the image with at(), since it may have any strides.",
        [] {
          Random random(11);
          const Tensor x = transpose(random_doubles({4, 3}, random)), f = random_doubles({2, 3, 3}, random);
          expect_tensor("The result", convolve_around(x, f).value(), wrapped_conv2d(x, f).value());
        });
  check(
      "so do the gradients",
      "Make the unfolding an op, with record_op and fold_around, and compute with Variables from there on. A "
      "plain Tensor is a constant.",
      [] {
        Random random(11);
        const Tensor x = random_doubles({3, 4}, random), f = random_doubles({2, 3, 3}, random),
                     dy = random_doubles({2, 3, 4}, random);
        const Variable your_x = parameter(x), your_f = parameter(f), right_x = parameter(x),
                       right_f = parameter(f);
        convolve_around(your_x, your_f).backward(dy);
        wrapped_conv2d(right_x, right_f).backward(dy);
        expect_tensor("dfilters", your_f.grad(), right_f.grad());
        expect_tensor("dimage", your_x.grad(), right_x.grad());
      });
}

inline const bool has_11 = add_exercise(11, exercise_11);

}  // namespace course
