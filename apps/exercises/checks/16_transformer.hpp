#pragma once

#include "tensors.hpp"

namespace course {

inline void exercise_16() {
  check("the numbers 0 to 23 as a 4 x 6 image, in squares of 2 x 2",
        "Reshape to [squares down, side, squares across, side], swap the two middle axes, and reshape again.",
        [] {
          const Tensor numbers = arange(24, DType::float64);
          const Variable image = parameter(reshape(numbers, {4, 6})), tokens = tokens_of(image, 2);
          const Tensor right = doubles(
              {6, 4}, {0, 1, 6, 7, 2, 3, 8, 9, 4, 5, 10, 11, 12, 13, 18, 19, 14, 15, 20, 21, 16, 17, 22, 23});
          expect_tensor(
              "The result", tokens.value(), right,
              {{numbers.to_vector(), "A reshape alone cuts strips. A square's pixels lie in several rows."}});
          current_hint = "Use ops on the Variable. Whatever goes through value() gets no gradient.";
          tokens.backward(right);
          expect_tensor("With dy equal to the result, dimage", image.grad(), image.value());
        });
  Random random(16);
  const Tensor z = random_doubles({3, 4}, random), Q = random_doubles({4, 2}, random);
  const Tensor K = random_doubles({4, 2}, random), V = random_doubles({4, 5}, random);
  check(
      "self-attention among three tokens",
      "The scores are (z Q) times the transpose of (z K), divided by the root of Q's columns. Their softmax "
      "weighs the rows of z V.",
      [&] {
        const Tensor q = matmul(z, Q), k = matmul(z, K), v = matmul(z, V);
        const Tensor scores = matmul(q, transpose(k)) / std::sqrt(2.0);
        expect_tensor(
            "The result", self_attention(z, Q, K, V).value(), matmul(softmax(scores, 1), v),
            {{matmul(softmax(scores, 0), v).to_vector(),
              "Row i holds the scores that token i gives. So the softmax goes along each row, axis 1."},
             {matmul(softmax(scores * std::sqrt(2.0), 1), v).to_vector(),
              "Divide the scores by the root of the number of Q's columns."}});
      });
  check("its gradient", "z is used three times. Whatever goes through value() gets no gradient.", [&] {
    const Variable yours = parameter(z), right = parameter(z);
    const Tensor dy = random_doubles({3, 5}, random);
    self_attention(yours, Q, K, V).backward(dy);
    attention(matmul(right, Q), matmul(right, K), matmul(right, V)).backward(dy);
    expect_tensor("dz", yours.grad(), right.grad());
  });
}

inline const bool has_16 = add_exercise(16, exercise_16);

}  // namespace course
