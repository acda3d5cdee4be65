#pragma once

#include "matrices.hpp"

namespace course {

inline void exercise_7() {
  const Matrix scores(3, 1, {0, 0, std::log(2.0)}), weights(3, 1, {0.25, 0.25, 0.5});
  check("the softmax of the column [0, 0, log 2]",
        "Take exp of each score, and divide by the sum of its column.", [&] {
          expect_matrix(
              "The result", softmax(leaf(scores))->value, weights,
              {{{1, 1, 1}, "You divided by the sum of each row. The instances of a bag go down a column."}});
        });
  check("the same scores plus 1000, and minus 1000",
        "exp(1000) is infinite and exp(-1000) is 0. Subtract the column's largest score first. That may be "
        "negative, so do not start the search at 0.",
        [&] {
          for (const double shift : {1000.0, -1000.0})
            expect_matrix("The result for " + text(shift), softmax(leaf(scores + shift))->value, weights, {},
                          1e-9);
        });
  check("the two columns [0, 1000] and [-1000, -1000]",
        "Each column has its own largest score, and its own sum.", [] {
          expect_matrix("The result", softmax(leaf(Matrix(2, 2, {0, -1000, 1000, -1000})))->value,
                        {2, 2, {0, 0.5, 1, 0.5}});
        });
  check_captures("softmax", {scores}, [](const Vars& in) { return softmax(in[0]); });
  check("the softmax of [0, 0, log 2] backward, with da = [-4, 4, 4]",
        "ds is a * (da - m), where m is the sum of a * da over the column. Here m is 2.", [&] {
          const Var<Matrix> s = leaf(scores);
          expect_matrix(
              "ds", parts_of(softmax(s), {s}, Matrix(3, 1, {-4, 4, 4}))[0], {3, 1, {-1.5, 0.5, 1}},
              {{{-0.75, 0.75, 1},
                "That is the Jacobian's diagonal alone. A score also lowers all the other weights."},
               {{-2, 0, 0}, "You subtracted the plain sum of da. Weigh each da by its a first."}});
        });
  check("a gradient check of the softmax of 4 x 3 scores, and of one score",
        "The sum of a * da is taken for each column alone.", [] {
          Random random(8);
          for (const Matrix& s : {random_matrix(4, 3, random), Matrix(0.3)})
            gradcheck("s", {s}, [](const Vars& in) { return softmax(in[0]); });
        });
  check("softplus of log 3, of -log 3 and of 0", "The value is max(x, 0) + log(1 + exp(-|x|)).", [] {
    const double x = std::log(3.0), cut = std::log1p(std::exp(-1.0));
    expect("The list of values", {softplus(x).value, softplus(-x).value, softplus(0).value},
           {std::log(4.0), std::log(4.0 / 3), std::log(2.0)},
           {{{x + cut, cut, std::log(2.0)},
             "Your abs is C's, which cuts a number to an integer. Write std::abs."}});
  });
  check("softplus of (log 3, slope 2) and of (0, slope 2)",
        "The derivative of softplus is the sigmoid. Multiply it by x.slope.", [] {
          expect("The list of slopes", {softplus(Dual(std::log(3.0), 2)).slope, softplus(Dual(0, 2)).slope},
                 {1.5, 1});
        });
  check("softplus of 1000 and of -1000",
        "Use max(x, 0) + log(1 + exp(-|x|)), whose exponent is never positive.", [] {
          const Dual high = softplus(Dual(1000, 1)), low = softplus(Dual(-1000, 1));
          expect("The value and slope at 1000", {high.value, high.slope}, {1000, 1});
          expect("The value and slope at -1000", {low.value, low.slope}, {0, 0});
        });
  const auto loss_and_gradient = [](double logit, int label) {
    const Var<Matrix> l = leaf(Matrix(logit)), loss = binary_cross_entropy(l, label);
    backward(loss);
    return Numbers{loss->value(0, 0), l->grad(0, 0)};
  };
  check("the loss of the logit log 3, which is the probability 0.75",
        "The loss is softplus(l) for label 0, and softplus(-l) for label 1. Apply that with elementwise.",
        [&] {
          expect("[loss, dlogit] for label 1", loss_and_gradient(std::log(3.0), 1), {-std::log(0.75), -0.25},
                 {{{-std::log(0.25), 0.75},
                   "The labels are swapped. For label 1, a higher logit means a lower loss."},
                  {{-std::log(0.75), 0.25},
                   "The slope of -l is negative too. Write 0 - l, so that your Dual sees the minus."}});
          expect("[loss, dlogit] for label 0", loss_and_gradient(std::log(3.0), 0), {-std::log(0.25), 0.75});
        });
  check_captures("binary_cross_entropy", {1}, [](const Vars& in) { return binary_cross_entropy(in[0], 1); });
  check("the loss of a model that is sure, and wrong",
        "The probability rounds to 0 or 1 here. Do not compute it: go from the logit to the loss with "
        "softplus.",
        [&] {
          expect("[loss, dlogit] for the logit -800 and label 1", loss_and_gradient(-800, 1), {800, -1});
          expect("[loss, dlogit] for the logit 800 and label 0", loss_and_gradient(800, 0), {800, 1});
        });
}

inline const bool has_7 = add_exercise(7, exercise_7);

}  // namespace course
