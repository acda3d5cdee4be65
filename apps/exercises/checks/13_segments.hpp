#pragma once

#include "tensors.hpp"

namespace course {

/// The pooling of a single bag, with no segments.
inline Variable pool_one_bag(const Variable& h) {
  const Variable apart = h - mean(h, 0);
  return matmul(transpose(softmax(sum(apart * apart, 1, true), 0)), h);
}

inline void exercise_13() {
  const Segments bags({1, 3, 2});
  const Tensor z = doubles({3, 2}, {1, 2, 3, 4, 5, 6});
  check("[[1, 2], [3, 4], [5, 6]] spread over bags of 1, 3 and 2",
        "Repeat row i as often as bag i has instances, and join the parts.", [&] {
          expect_tensor("The result", spread_rows(z, bags).value(),
                        doubles({6, 2}, {1, 2, 3, 4, 3, 4, 3, 4, 5, 6, 5, 6}));
        });
  check("its backward pass, with dy = 1",
        "Slice, broadcast and join Variables, and not their values. Then the gradient follows by itself.",
        [&] {
          const Variable rows = parameter(z);
          sum(spread_rows(rows, bags)).backward();
          expect_tensor("dz", rows.grad(), doubles({3, 2}, {1, 1, 3, 3, 2, 2}));
        });
  check("the single bag [[0], [0], [3]]",
        "The mean is 1, so the scores are 1, 1 and 4. Their softmax weighs the rows of h.", [] {
          const double weight = 1 / (1 + 2 * std::exp(-3.0));
          expect_tensor("The result", pool_outliers(doubles({3, 1}, {0, 0, 3}), Segments({3})).value(),
                        doubles({1, 1}, {3 * weight}),
                        {{{3 / (1 + 2 * std::exp(9.0))},
                          "You measured the distance from the sum. Divide that by the bag's size."},
                         {{3 * weight - 1}, "You pooled the differences from the mean. Pool h itself."}});
        });
  Random random(13);
  const Tensor h = random_doubles({6, 2}, random), dy = random_doubles({3, 2}, random);
  const auto singly = [&](const Variable& all) {
    return concat(std::vector{pool_one_bag(bags.rows(all, 0)), pool_one_bag(bags.rows(all, 1)),
                              pool_one_bag(bags.rows(all, 2))});
  };
  check("bags of 1, 3 and 2 together give what each gives alone",
        "Nothing may pass from one bag to another. Both the mean and the softmax must be taken for each "
        "segment, and each instance has one score.",
        [&] { expect_tensor("The result", pool_outliers(h, bags).value(), singly(h).value()); });
  check("so do their gradients", "The mean depends on h too. Whatever goes through value() gets no gradient.",
        [&] {
          const Variable yours = parameter(h), right = parameter(h);
          pool_outliers(yours, bags).backward(dy);
          singly(right).backward(dy);
          expect_tensor("dh", yours.grad(), right.grad());
        });
}

inline const bool has_13 = add_exercise(13, exercise_13);

}  // namespace course
