#pragma once

#include "tensors.hpp"

namespace course {

/// `right` holds the op's value at x, and its first three derivatives there.
inline void check_derivatives(const std::string& name, Variable (*op)(const Variable&), double x,
                              const Numbers& right, const char* formula, const char* tie) {
  const Tensor at = doubles({1}, {x});
  check(name + ", and its backward pass with dy = 3", formula, [&] {
    const Variable input = parameter(at), y = op(input);
    expect_tensor("The value", y.value(), doubles({1}, {right[0]}));
    y.backward(doubles({1}, {3}));
    expect_tensor("dx", input.grad(), doubles({1}, {3 * right[1]}),
                  {{{right[1]}, "Multiply the slope by dy."}});
  });
  check("the first three derivatives of " + name, std::string("Use record_op, with auto parameters. ") + tie,
        [&] {
          const Variable input = parameter(at);
          Variable y = op(input);
          for (std::size_t order = 1; order <= 3; ++order) {
            y = grad(y, input);
            expect_tensor(fmt::format("Derivative {}", order), y.value(), doubles({1}, {right[order]}));
          }
        });
}

inline void exercise_12() {
  check_derivatives("tan(x) where it is 2", tan_op, std::atan(2.0), {2, 5, 20, 130},
                    "With y = tan(x), dx is dy (1 + y y).",
                    "The tensor that you saved is the op's output, so say grads.output.");
  check_derivatives("atan(2)", atan_op, 2, {std::atan(2.0), 0.2, -0.16, 0.176},
                    "dx is dy / (1 + x x), with the input x.",
                    "The tensor that you saved is the op's input, so say grads.input.");
  const Tensor v = doubles({2}, {1, 10});
  check("J v for y = A x, with A = [[1, 2], [3, 4]] and v = [1, 10]",
        "Make a parameter u in the shape of y. Take the gradient of sum(u * y) to x, and then that of "
        "sum(this * v) to u.",
        [&] {
          const Variable x = parameter(doubles({2}, {5, 6})), y = sum(doubles({2, 2}, {1, 2, 3, 4}) * x, 1);
          expect_tensor("The result", push_forward(y, x, v).value(), doubles({2}, {21, 43}),
                        {{{31, 42}, "That is v J, which one reverse pass gives. J v takes a second one."}});
        });
  check("J v for the table of all x(i) x(j), at x = [2, 3]",
        "u has the shape and the dtype of y, which need not be those of x.", [&] {
          const Variable x = parameter(doubles({2}, {2, 3})), y = reshape(x, {2, 1}) * x;
          expect_tensor("The result", push_forward(y, x, v).value(), doubles({2, 2}, {4, 23, 23, 60}));
        });
  check("the gradient of sum(J v) for y = x x x, at x = [2, 3]",
        "Return the Variable that grad gives. Its value() alone is a constant.", [&] {
          const Variable x = parameter(doubles({2}, {2, 3}));
          expect_tensor("The gradient", grad(sum(push_forward(x * x * x, x, v)), x).value(),
                        doubles({2}, {12, 180}));
        });
}

inline const bool has_12 = add_exercise(12, exercise_12);

}  // namespace course
