// Comparing matrices, and the gradient check.
#pragma once

#include "02_closures.hpp"

namespace course {

using Vars = std::vector<Var<Matrix>>;

inline Matrix random_matrix(int rows, int cols, Random& random, double size = 1) {
  return {rows, cols, random.numbers(rows * cols, size)};
}

inline void expect_matrix(const std::string& what, const Matrix& got, const Matrix& right,
                          const Mistakes& mistakes = {}, double tolerance = 1e-12) {
  if (got.shape() != right.shape())
    fail(what + " is " + got.shape() + ", but should be " + right.shape() + ".");
  expect(what, got.numbers, right.numbers, mistakes, tolerance, right.cols);
}

/// Compares backward with central differences of the sum of y * dy, for a random dy. `names` has a letter
/// for each input.
inline void gradcheck(const std::string& names, const std::vector<Matrix>& values,
                      const std::function<Var<Matrix>(const Vars&)>& op) {
  Vars inputs;
  for (const Matrix& value : values) inputs.push_back(leaf(value));
  op(inputs);
  if (inputs[0].use_count() > 1) {
    fail("After the result had gone, its graph still owned the input " + names.substr(0, 1) + ".",
         "That is the leak of chapter 4. A closure captures matrices, and never a Var.");
  }
  const Var<Matrix> y = op(inputs);
  Random random(7);
  const Matrix dy = random_matrix(y->value.rows, y->value.cols, random);
  backward(y, dy);
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    Matrix slopes(values[k].rows, values[k].cols);
    for (std::size_t i = 0; i < slopes.numbers.size(); ++i) {
      for (const double step : {1e-5, -1e-5}) {
        inputs[k]->value.numbers[i] += step;
        const Matrix moved = op(inputs)->value;
        for (std::size_t j = 0; j < dy.numbers.size(); ++j)
          slopes.numbers[i] += moved.numbers[j] * dy.numbers[j] / (2 * step);
        inputs[k]->value = values[k];
      }
    }
    expect_matrix(std::string("d") + names[k], inputs[k]->grad, slopes, {}, 1e-7);
  }
}

}  // namespace course
