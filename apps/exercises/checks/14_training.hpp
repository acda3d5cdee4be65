#pragma once

#include "tensors.hpp"

namespace course {

inline void check_gated_scores() {
  check("GatedScores(3, 2) lists its parameters",
        "Make each with add_parameter. One from parameter() is in no list, and is never trained or saved.",
        [] {
          std::string listed;
          for (const auto& [name, value] : GatedScores(3, 2).state())
            listed += fmt::format(" {} {}", name, value.shape());
          const std::string right = " U [3, 2] V [3, 2] w [2, 1]";
          if (listed != right)
            fail("It lists" + (listed.empty() ? " nothing" : listed) + ", but should list" + right + ".");
        });
  check("its scores for three instances",
        "Multiply tanh(h V) by sigmoid(h U) elementwise, and take the matrix product of that with w.", [] {
          Random random(14);
          const auto floats = [&](const Shape& shape) {
            return random_doubles(shape, random).to(DType::float32);
          };
          const Tensor h = floats({3, 4}), V = floats({4, 2}), U = floats({4, 2}), w = floats({2, 1});
          GatedScores scores(4, 2);
          scores.load_state({{"V", V}, {"U", U}, {"w", w}});
          expect_tensor("The result", scores(h).value(),
                        matmul(tanh(matmul(h, V)) * sigmoid(matmul(h, U)), w), {}, 1e-5);
        });
  check("its two hidden units can learn different things",
        "Start from random numbers. Units that start alike get the same gradient, and stay alike.", [] {
          const GatedScores scores(3, 2);
          sum(scores(Tensor::from({1, 3}, {0.1, 0.2, 0.3}))).backward();
          const Tensor dV = scores.V.grad();
          if (dV.at({0, 0}) == dV.at({0, 1}))
            fail("Both columns of dV begin with " + text(dV.at({0, 0})) + ".");
        });
  check(
      "the size of the weights of GatedScores(900, 36)",
      "Divide each matrix by the square root of its own number of rows, which are its inputs.", [] {
        for (const auto& [name, value] : GatedScores(900, 36).state()) {
          const double size = std::sqrt(mean(value * value).item()), right = 1 / std::sqrt(value.size(0));
          if (size < right / 2.5 || size > right * 2.5)
            fail(fmt::format("Those of {} are about {:.2g}, but should be about {:.2g}.", name, size, right));
        }
      });
}

inline void exercise_14() {
  check_gated_scores();
  check("RMSprop's first step from w = [1, 1], with g = [8, -0.008] and the rate 0.01",
        "slot.square is undefined at first: make it zeros, in the shape and dtype of w. Update it before you "
        "use it.",
        [] {
          const Variable w = parameter(doubles({2}, {1, 1}));
          RmsProp optimizer({w}, 0.01);
          sum(w * doubles({2}, {8, -0.008})).backward();
          optimizer.step();
          expect_tensor(
              "w", w.value(), doubles({2}, {0.9, 1.1}),
              {{{1, 1}, "w = ... only points your handle at new memory. Write in place, with -= or assign."}},
              1e-5);
        });
  check("three steps on two parameters, with the gradients 3, 4 and 0",
        "Keep v in slot.square from one step to the next: a copy of the handle is lost. Add 1e-8 after the "
        "square root.",
        [] {
          const Variable a = parameter(doubles({1}, {0})), b = parameter(doubles({1}, {0}));
          RmsProp optimizer({a, b}, 0.5);
          double w = 0, v = 0;
          for (const double g : {3, 4, 0}) {
            optimizer.zero_grad();
            sum(g * a + 0 * b).backward();
            optimizer.step();
            v = 0.99 * v + 0.01 * g * g;
            w -= 0.5 * g / (std::sqrt(v) + 1e-8);
            expect("After the gradient " + text(g) + ", the first parameter", {a.item()}, {w});
            expect("The second, whose gradient is always 0,", {b.item()}, {0});
          }
        });
}

inline const bool has_14 = add_exercise(14, exercise_14);

}  // namespace course
