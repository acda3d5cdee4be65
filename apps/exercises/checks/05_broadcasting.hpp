#pragma once

#include "matrices.hpp"

namespace course {

inline void exercise_5() {
  const Matrix column(2, 1, {1, 2}), row(1, 3, {10, 20, 30}), table(2, 3, {1, 2, 3, 4, 5, 6});
  check(
      "[[1, 2, 3], [4, 5, 6]] - [[6, 5, 4], [3, 2, 1]]",
      "Element (i, j) of the result is f(a(i, j), b(i, j)).", [&] {
        expect_matrix("The result", table - Matrix(2, 3, {6, 5, 4, 3, 2, 1}), {2, 3, {-5, -3, -1, 1, 3, 5}});
      });
  check("the column [1, 2] with the row [10, 20, 30], and with a number",
        "The result has the larger size along each axis. Where a or b has size 1, read it at index 0.", [&] {
          expect_matrix("column * row", column * row, {2, 3, {10, 20, 30, 20, 40, 60}});
          expect_matrix("row - column", row - column, {2, 3, {9, 19, 29, 8, 18, 28}});
          expect_matrix("5 - column", 5 - column, {2, 1, {4, 3}});
        });
  check("shapes that do not fit are refused",
        "Two sizes fit if they are equal, or one of them is 1. Otherwise throw std::invalid_argument.", [&] {
          expect_refusal<std::invalid_argument>("2 x 3 plus 4 x 3", [&] { table + Matrix(4, 3); });
          expect_refusal<std::invalid_argument>("2 x 3 plus 2 x 2", [&] { table + Matrix(2, 2); });
        });
  check("sum_to of [[1, 2, 3], [4, 5, 6]]",
        "Add each x(i, j) to the element that a broadcast would have read for (i, j).", [&] {
          expect_matrix("The sum to 1 x 3", sum_to(table, 1, 3), {1, 3, {5, 7, 9}},
                        {{{2.5, 3.5, 4.5}, "That is the mean. The parts of a gradient add up."},
                         {{4, 5, 6}, "Only the last row is left. Use += in place of =."}});
          expect_matrix("The sum to 2 x 1", sum_to(table, 2, 1), {2, 1, {6, 15}});
          expect_matrix("The sum to 1 x 1", sum_to(table, 1, 1), 21);
          expect_matrix("The sum to 2 x 3", sum_to(table, 2, 3), table);
        });
  const Matrix square(2, 2, {1, 2, 3, 4});
  check_captures("a + b", {square, square}, [](const Vars& in) { return in[0] + in[1]; });
  check("column + row backward, with dy = [[1, 2, 3], [4, 5, 6]]",
        "A gradient has the shape of its value. Sum dy down to each input's shape.", [&] {
          const Var<Matrix> a = leaf(column), b = leaf(row), y = a + b;
          const std::vector<Matrix> parts = parts_of(y, {a, b}, table);
          expect_matrix("The value", y->value, {2, 3, {11, 21, 31, 12, 22, 32}});
          expect_matrix("dcolumn", parts[0], {2, 1, {6, 15}});
          expect_matrix("drow", parts[1], {1, 3, {5, 7, 9}});
        });
  check_captures("a * b", {square, square}, [](const Vars& in) { return in[0] * in[1]; });
  check("column * row backward, with dy = [[1, 2, 3], [4, 5, 6]]",
        "First multiply dy by the other factor, and then sum that down to the input's shape.", [&] {
          const Var<Matrix> a = leaf(column), b = leaf(row), y = a * b;
          const std::vector<Matrix> parts = parts_of(y, {a, b}, table);
          expect_matrix("The value", y->value, {2, 3, {10, 20, 30, 20, 40, 60}});
          expect_matrix("dcolumn", parts[0], {2, 1, {140, 320}}, {{{60, 60}, "You left out dy."}});
          expect_matrix("drow", parts[1], {1, 3, {9, 12, 15}});
        });
  check_captures("elementwise", {square}, [](const Vars& in) { return tanh(in[0]); });
  check(
      "elementwise with f(x) = x * x on [[1, 2, 3]], with dy = [[10, 20, 30]]",
      "Give f each element with the slope 1. Keep the slopes that come out, and multiply dy by them.", [&] {
        const Var<Matrix> x = leaf(Matrix(1, 3, {1, 2, 3})), y = elementwise(x, [](Dual d) { return d * d; });
        expect_matrix("dx", parts_of(y, {x}, row)[0], {1, 3, {20, 80, 180}},
                      {{{0, 0, 0}, "A plain number becomes a Dual with the slope 0. Pass Dual(number, 1)."},
                       {{2, 4, 6}, "Those are the slopes. Multiply them by dy."}});
        expect_matrix("The value", y->value, {1, 3, {1, 4, 9}});
      });
  Random random(5);
  const std::vector<Matrix> shapes = {{3, 2}, {1, 2}, {3, 1}, {1, 1}};
  check("a gradient check of tanh(a + b) * sigmoid(b) * a, for 16 pairs of shapes",
        "Either input may be the one that is repeated, along either axis or both.", [&] {
          for (const Matrix& a : shapes) {
            for (const Matrix& b : shapes) {
              gradcheck("ab", {random_matrix(a.rows, a.cols, random), random_matrix(b.rows, b.cols, random)},
                        [](const Vars& in) { return tanh(in[0] + in[1]) * sigmoid(in[1]) * in[0]; });
            }
          }
        });
}

inline const bool has_5 = add_exercise(5, exercise_5);

}  // namespace course
