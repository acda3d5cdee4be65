#pragma once

#include <utility>

#include "strokes.hpp"

namespace course {

/// The attention weights and then the logit, element by element and with none of the reader's ops.
/// `gate` stands where the sigmoid belongs.
inline Numbers plain_forward(const Model& m, const Matrix& x, double (*gate)(double)) {
  const auto dot = [](const Matrix& rows, int i, const Var<Matrix>& columns, int j) {
    double sum = 0;
    for (int k = 0; k < rows.cols; ++k) sum += rows(i, k) * columns->value(k, j);
    return sum;
  };
  Matrix h(x.rows, m.W->value.cols);
  Numbers result;
  double total = 0, logit = m.d->value(0, 0);
  for (int i = 0; i < x.rows; ++i) {
    for (int j = 0; j < h.cols; ++j) h(i, j) = std::tanh(dot(x, i, m.W, j) + m.b->value(0, j));
    double s = 0;
    for (int j = 0; j < m.w->value.rows; ++j)
      s += std::tanh(dot(h, i, m.V, j)) * gate(dot(h, i, m.U, j)) * m.w->value(j, 0);
    result.push_back(std::exp(s));
    total += result.back();
  }
  for (int i = 0; i < x.rows; ++i) {
    result[i] /= total;
    logit += result[i] * dot(h, i, m.c, 0);
  }
  result.push_back(logit);
  return result;
}

/// No parameter is 0, so none can be left out unnoticed.
inline Model small_model() {
  Random random(3);
  Model model = random_model(2, 3, 2, random);
  model.b->value = random_matrix(1, 3, random);
  model.d->value = 0.5;
  return model;
}

inline void exercise_8() {
  const Matrix three(3, 2, {1, 0, 0, 2, -1, 1}), one(1, 2, {0.5, -1});
  const auto gate = [](double x) { return 1 / (1 + std::exp(-x)); };
  check("the attention weights of a bag of three",
        "h is tanh(x W + b), and the weights are the softmax of (tanh(h V) * sigmoid(h U)) w.", [&] {
          const Model m = small_model();
          Numbers right = plain_forward(m, three, gate),
                  ungated = plain_forward(m, three, [](double) { return 1.0; });
          right.pop_back();
          ungated.pop_back();
          expect_matrix(
              "The column of weights", forward(m, three).weights->value, {3, 1, right},
              {{ungated, "The gate is missing: multiply tanh(h V) by sigmoid(h U), element by element."}});
        });
  check("the logit of a bag of three, and of a bag of one",
        "z is transpose(a) times h, and the logit is z c + d.", [&] {
          const Model m = small_model();
          for (const Matrix& x : {three, one}) {
            const double right = plain_forward(m, x, gate).back();
            expect_matrix("The logit", forward(m, x).logit->value, right,
                          {{{right - 0.5}, "You left out the bias d."},
                           {{gate(right)}, "That is the probability. Return the logit, with no sigmoid."}});
          }
        });
  check("a gradient check of the logit, for all seven parameters",
        "Compute with Vars all the way. Whatever goes through ->value into a new leaf gets no gradient.",
        [&] {
          std::vector<Matrix> values;
          for (const Var<Matrix>& parameter : small_model().parameters()) values.push_back(parameter->value);
          gradcheck("WbVUwcd", values, [&](const Vars& p) {
            return forward({p[0], p[1], p[2], p[3], p[4], p[5], p[6]}, three).logit;
          });
        });
  const auto expect_epoch = [](const std::vector<Bag>& bags) {
    const Model yours = small_model(), right = small_model();
    const double mean_loss = train_epoch(yours, bags, 0.5);
    double total = 0;
    for (const Bag& bag : bags) {
      const Var<Matrix> loss = binary_cross_entropy(forward(right, bag.instances).logit, bag.label);
      backward(loss);
      total += loss->value(0, 0);
      for (const Var<Matrix>& p : right.parameters()) p->value += -0.5 * std::exchange(p->grad, 0);
    }
    expect_matrix("d, which began as 0.5,", yours.d->value, right.d->value,
                  {{{1 - right.d->value(0, 0)}, "You went uphill. Subtract the gradient."}});
    for (int k = 0; k < 6; ++k)
      expect_matrix({"WbVUwc"[k]}, yours.parameters()[k]->value, right.parameters()[k]->value);
    current_hint = "Return the mean of the losses, each as it was before its bag's step.";
    expect("What train_epoch returns", {mean_loss}, {total / bags.size()});
  };
  check("one step on one bag, at the rate 0.5",
        "After backward, subtract rate * grad from the value of every parameter.", [&] {
          expect_epoch({{three, 1}});
        });
  check("three steps on three bags",
        "Take a step after each bag, and then set each grad to 0. Otherwise the next backward adds to the "
        "old gradient.",
        [&] {
          expect_epoch({{three, 1}, {one, 0}, {three, 0}});
        });
  check("training finds the key instance",
        "Each piece passed alone, so look for something that only a large or a trained model meets, such as "
        "a size that you took as fixed.",
        [] {
          const Scores scores = train_on_strokes(1, !quiet);
          if (!(scores.auc >= 0.95 && scores.hit_rate >= 0.9))
            fail("The test AUC is " + text(scores.auc) + " and the share of keys found is " +
                 text(scores.hit_rate) + ", but they should reach 0.95 and 0.9.");
        });
}

inline const bool has_8 = add_exercise(8, exercise_8);

}  // namespace course
