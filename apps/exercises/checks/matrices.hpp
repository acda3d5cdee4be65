// Comparing matrices, and the gradient check.
#pragma once

#include <map>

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

using Op = std::function<Var<Matrix>(const Vars&)>;

inline Vars leaves_of(const std::vector<Matrix>& values) {
  Vars leaves;
  leaves.reserve(values.size());
  for (const Matrix& value : values) leaves.push_back(leaf(value));
  return leaves;
}

/// The only owners of a node must be the caller, who holds y and the inputs, and the nodes that use it.
inline void expect_no_hidden_owner(const Var<Matrix>& y, const Vars& inputs) {
  std::map<const Node<Matrix>*, long> owners = {{y.get(), 1}};
  const std::vector<Node<Matrix>*> nodes = backward_order(y);
  for (const Var<Matrix>& input : inputs) ++owners[input.get()];
  for (const Node<Matrix>* node : nodes) {
    for (const Var<Matrix>& input : node->inputs) ++owners[input.get()];
  }
  if (y.use_count() > owners[y.get()])
    fail("The result owns itself.",
         "That is the leak of chapter 4. A closure captures matrices, and never a Var.");
  for (const Node<Matrix>* node : nodes) {
    for (const Var<Matrix>& input : node->inputs) {
      if (input.use_count() > owners[input.get()])
        fail("An input has an owner that is not in any node's inputs.",
             "A closure has captured a Var, which the destructor of chapter 4 does not see. Capture a copy "
             "of its value.");
    }
  }
}

/// Whatever the op's formula, its closure must hold copies. Two graphs of the same values then give the same
/// gradients, though the variables that the first was made from are reused.
inline void check_captures(const std::string& name, const std::vector<Matrix>& values, const Op& op) {
  check("the closure of " + name + " holds only copies of values",
        "The closure runs after the op has returned. Capture copies of the matrices or their sizes, and "
        "never use &.",
        [&] {
          Vars arguments = leaves_of(values);
          Var<Matrix> result = op(arguments);
          expect_no_hidden_owner(result, arguments);
          const Vars first = arguments, second = leaves_of(values);
          const Var<Matrix> first_result = result, second_result = op(second);
          const Matrix dy = Matrix(result->value.rows, result->value.cols, {1, 2, 3, 5});
          backward(second_result, dy);
          for (Var<Matrix>& argument : arguments) argument = leaf(Matrix(-7));
          result = op(arguments);
          wipe_stack();
          backward(first_result, dy);
          for (std::size_t k = 0; k < values.size(); ++k)
            expect_matrix("After the caller has reused its variables, a gradient", first[k]->grad,
                          second[k]->grad);
        });
}

/// Compares backward with central differences of the sum of y * dy, for a random dy. `names` has a letter
/// for each input.
inline void gradcheck(const std::string& names, const std::vector<Matrix>& values, const Op& op) {
  const Vars inputs = leaves_of(values);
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
