#pragma once

#include "check.hpp"
#include "engine.hpp"

namespace course {

/// Overwrites the locals of the functions that have returned, so that a reference to one reads nonsense.
inline void wipe_stack() {
  volatile double junk[512];
  for (volatile double& number : junk) number = -777;
}

/// What y's closure returns for dy, once it is sure that y has these inputs and a closure.
template <class T>
std::vector<T> parts_of(const Var<T>& y, const std::vector<Var<T>>& inputs, const T& dy) {
  if (!y || !y->vjp) fail("The result has no vjp.", "Return the node that make_op makes, with its closure.");
  if (y->inputs != inputs) {
    fail(
        "The result's inputs are not the op's arguments, in their order.",
        "Make one node, and give make_op the Vars themselves, as in {a, b}. A new leaf would cut the graph.");
  }
  wipe_stack();
  std::vector<T> parts = y->vjp(dy);
  expect("The number of gradients that the closure returns", {1.0 * parts.size()}, {1.0 * inputs.size()});
  return parts;
}

inline void exercise_2() {
  check("make_op keeps the value, the inputs and the closure",
        "Start from leaf(value), and fill in the other two.", [] {
          const Var<double> a = leaf(1.0), b = leaf(2.0);
          const Var<double> y = make_op(7.0, {a, b}, [](double dy) { return std::vector{dy, 2 * dy}; });
          expect("What the closure returns for dy = 5", parts_of(y, {a, b}, 5.0), {5, 10});
          expect("The value", {y->value}, {7});
          expect("The grad of the new node", {y->grad}, {0});
        });
  check("5 - 3, with dy = 10", "When b grows, a - b shrinks.", [] {
    const Var<double> a = leaf(5.0), b = leaf(3.0), y = a - b;
    expect("[da, db]", parts_of(y, {a, b}, 10.0), {10, -10}, {{{1, -1}, "Multiply each slope by dy."}});
    expect("The value", {y->value}, {2});
  });
  const char* const by_reference =
      "The closure runs after the op has returned. Capture copies of the numbers, as in [left, right], and "
      "never use [&].";
  check("2 * 3, with dy = 8",
        std::string("da is dy times b's value, and db is dy times a's. ") + by_reference, [] {
          const Var<double> a = leaf(2.0), b = leaf(3.0), y = a * b;
          expect("[da, db]", parts_of(y, {a, b}, 8.0), {24, 16},
                 {{{16, 24}, "They are swapped: each factor's gradient has the other factor in it."},
                  {{3, 2}, "Those are the op's own slopes. The chain rule multiplies them by dy."}});
          expect("The value", {y->value}, {6});
        });
  check("tanh(0.5), with dy = 3",
        std::string("dx is dy * (1 - y * y), where y is the output. ") + by_reference, [] {
          const Var<double> x = leaf(0.5), y = tanh(x);
          const double t = std::tanh(0.5);
          expect("dx", parts_of(y, {x}, 3.0), {3 * (1 - t * t)},
                 {{{1 - t * t}, "Multiply the slope by dy."},
                  {{2.25}, "You squared the input. The formula squares the output."}});
          expect("The value", {y->value}, {t});
        });
  check("-4 * 7 and tanh(-4), with dy = 1, after the caller has reused its variables", by_reference, [] {
    Var<double> a = leaf(-4.0), b = leaf(7.0);
    const std::vector<Var<double>> inputs = {a, b};
    const Var<double> product = a * b, squashed = tanh(a);
    a = leaf(100.0);
    b = leaf(200.0);
    expect("[da, db] of the product", parts_of(product, inputs, 1.0), {7, -4});
    expect("da of tanh", parts_of(squashed, {inputs[0]}, 1.0), {1 - std::pow(std::tanh(4.0), 2)});
  });
  check("a closure only returns gradients",
        "Leave every grad alone. Adding the parts up is the job of backward, in exercise 3.", [] {
          const Var<double> a = leaf(2.0), b = leaf(3.0);
          for (const Var<double>& y : {a - b, a * b, tanh(a)}) y->vjp(1);
          expect("[a->grad, b->grad]", {a->grad, b->grad}, {0, 0});
        });
}

inline const bool has_2 = add_exercise(2, exercise_2);

}  // namespace course
