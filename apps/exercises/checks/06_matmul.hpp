#pragma once

#include "matrices.hpp"

namespace course {

inline void exercise_6() {
  const Matrix wide(2, 3, {1, 2, 3, 4, 5, 6}), tall(3, 2, {1, 4, 2, 5, 3, 6});
  const Matrix left(2, 2, {1, 2, 3, 4}), right(2, 2, {5, 6, 7, 8});
  check("the transpose of [[1, 2, 3], [4, 5, 6]]",
        "Element (i, j) moves to (j, i). To swap the two sizes is not enough.",
        [&] { expect_matrix("The result", transpose(wide), tall); });
  check("[[1, 2], [3, 4]] times [[5, 6], [7, 8]], and times [[1, 2, 3], [4, 5, 6]]",
        "y(i, j) is the sum over k of a(i, k) * b(k, j).", [&] {
          expect_matrix("The first product", matmul(left, right), {2, 2, {19, 22, 43, 50}},
                        {{{14, 16, 28, 32}, "Only the last k is left. Use += in place of =."}});
          expect_matrix("The second product", matmul(left, wide), {2, 3, {9, 12, 15, 19, 26, 33}});
        });
  check("shapes that do not fit are refused", "If a.cols is not b.rows, throw std::invalid_argument.", [&] {
    expect_refusal<std::invalid_argument>("2 x 2 times 3 x 2", [&] { matmul(left, tall); });
    expect_refusal<std::invalid_argument>("2 x 3 times 2 x 2", [&] { matmul(wide, left); });
  });
  check_captures("transpose", {left}, [](const Vars& in) { return transpose(in[0]); });
  check("the transpose backward, with dy = [[1, 4], [2, 5], [3, 6]]",
        "Each element of dy goes back to the place that its element of y came from.", [&] {
          const Var<Matrix> x = leaf(2 * wide), y = transpose(x);
          expect_matrix("dx", parts_of(y, {x}, tall)[0], wide);
          expect_matrix("The value", y->value, 2 * tall);
        });
  check_captures("matmul", {left, right}, [](const Vars& in) { return matmul(in[0], in[1]); });
  check("[[1, 2], [3, 4]] times [[5, 6], [7, 8]] backward, with dy = [[1, 2], [0, -1]]",
        "da(i, k) is the sum over j of dy(i, j) * b(k, j), and db(k, j) is the sum over i of a(i, k) * dy(i, "
        "j).",
        [&] {
          const Var<Matrix> a = leaf(left), b = leaf(right), y = matmul(a, b);
          const std::vector<Matrix> parts = parts_of(y, {a, b}, Matrix(2, 2, {1, 2, 0, -1}));
          expect_matrix("The value", y->value, {2, 2, {19, 22, 43, 50}});
          expect_matrix(
              "da", parts[0], {2, 2, {17, 23, -6, -8}},
              {{{19, 22, -7, -8}, "That is dy times b. The sum runs along the rows of b, so transpose it."},
               {{5, 12, 0, -8}, "On matrices, * works element by element. You want matmul."}});
          expect_matrix(
              "db", parts[1], {2, 2, {1, -1, 2, 0}},
              {{{5, 11, -2, -4},
                "The factors are in the wrong order. a stood on the left, and its transpose does too."},
               {{1, 0, 3, 2}, "That is a times dy. The sum runs down the columns of a, so transpose it."}});
        });
  check(
      "a gradient check of a 2 x 3 matrix times the transpose of a 4 x 3 one",
      "Write down the shapes of dy, a and b. Only one product of them has the shape of a, and one that of b.",
      [] {
        Random random(6);
        gradcheck("ab", {random_matrix(2, 3, random), random_matrix(4, 3, random)},
                  [](const Vars& in) { return matmul(in[0], transpose(in[1])); });
      });
}

inline const bool has_6 = add_exercise(6, exercise_6);

}  // namespace course
