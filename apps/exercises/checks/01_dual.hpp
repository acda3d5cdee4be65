#pragma once

#include "check.hpp"
#include "engine.hpp"

namespace course {

inline void exercise_1() {
  check("(5, slope 2) - (3, slope 7)", "The slope of a difference is the difference of the slopes.", [] {
    const Dual y = Dual(5, 2) - Dual(3, 7);
    expect("The value", {y.value}, {2});
    expect("The slope", {y.slope}, {-5});
  });
  check("(5, slope 2) * (3, slope 7)", "Each factor's slope is multiplied by the other factor's value.", [] {
    const Dual y = Dual(5, 2) * Dual(3, 7);
    expect("The value", {y.value}, {15});
    expect("The slope", {y.slope}, {41},
           {{{14}, "That is the product of the slopes. Multiply (a + a' e) by (b + b' e), and drop e * e."}});
  });
  const char* const chain_rule =
      "That is the function's own derivative. The chain rule multiplies it by x.slope.";
  check("tanh of (0.5, slope 3)",
        "With y = tanh(x), the derivative is 1 - y * y. Use that formula, not a small step.", [&] {
          const Dual y = tanh(Dual(0.5, 3));
          const double t = std::tanh(0.5);
          expect("The value", {y.value}, {t});
          expect("The slope", {y.slope}, {3 * (1 - t * t)},
                 {{{1 - t * t}, chain_rule},
                  {{2.25}, "You squared the input. The formula squares the output."}});
        });
  check("sigmoid of (log 3, slope 2)", "With y = 1 / (1 + exp(-x)), the derivative is y * (1 - y).", [&] {
    const Dual y = sigmoid(Dual(std::log(3.0), 2));
    expect("The value", {y.value}, {0.75}, {{{0.25}, "The exponent has a minus sign: 1 / (1 + exp(-x))."}});
    expect("The slope", {y.slope}, {0.375}, {{{0.1875}, chain_rule}});
  });
  check("sigmoid and tanh of -1000 and 1000",
        "exp(1000) is infinite, and infinity over infinity is NaN. Take y from 1 / (1 + exp(-x)) or "
        "std::tanh, and the slope from y.",
        [] {
          for (const double x : {-1000.0, 1000.0}) {
            const Dual s = sigmoid(Dual(x, 1)), t = tanh(Dual(x, 1));
            expect("The value and slope of sigmoid(" + text(x) + ")", {s.value, s.slope},
                   {x > 0 ? 1.0 : 0.0, 0});
            expect("The value and slope of tanh(" + text(x) + ")", {t.value, t.slope}, {x / 1000, 0});
          }
        });
  check("the gradient of (w x + b - 1)^2 at w = 2, x = 3, b = -1",
        "In pass i, input i has the slope 1, and all the others 0.", [] {
          const auto loss = [](const std::vector<Dual>& in) {
            const Dual error = in.at(0) * in.at(1) + in.at(2) - 1;
            return error * error;
          };
          expect(
              "The gradient", gradient(loss, {2, 3, -1}), {24, 16, 8},
              {{{24, 40, 48}, "These are running totals. Set an input's slope back to 0 after its pass."},
               {{48, 48, 48}, "All the slopes were 1 at once, which gives the sum of the three answers."}});
        });
  check("the gradient of a product of 5 inputs takes 5 passes",
        "Call f once for each input, and read the slope of what it returns.", [] {
          double passes = 0;
          const auto product = [&](const std::vector<Dual>& in) {
            ++passes;
            Dual y = 1;
            for (const Dual& factor : in) y = y * factor;
            return y;
          };
          expect("The gradient at 1, 2, 3, 4, 5", gradient(product, {1, 2, 3, 4, 5}), {120, 60, 40, 30, 24});
          expect("The number of calls of f", {passes}, {5});
        });
}

inline const bool has_1 = add_exercise(1, exercise_1);

}  // namespace course
