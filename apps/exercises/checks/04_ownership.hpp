#pragma once

#include <cstdint>

#include "02_closures.hpp"

namespace course {

using Step = std::function<Var<double>(const Var<double>&)>;

inline void expect_freed(const std::string& name, const Step& op) {
  std::weak_ptr<Node<double>> output, input;
  {
    const Var<double> x = leaf(0.5), y = op(x);
    input = x;
    output = y;
  }
  if (!output.expired())
    fail("After its last Var has gone, the node of " + name + " still has " + text(output.use_count()) +
         " owner(s).");
  if (!input.expired())
    fail("The node of " + name + " was freed, but its input was not.",
         "The destructor must let go of every input.");
}

/// The bytes of stack that are in use when the oldest node of a chain is freed.
inline double stack_to_free(int length, const Step& step) {
  const auto top = reinterpret_cast<std::intptr_t>(__builtin_frame_address(0));
  std::intptr_t bottom = 0;
  Var<double> x = Var<double>(new Node<double>(), [&bottom](Node<double>* node) {
    bottom = reinterpret_cast<std::intptr_t>(__builtin_frame_address(0));
    delete node;
  });
  for (int i = 0; i < length; ++i) x = step(x);
  x.reset();
  if (bottom == 0)
    fail("The oldest node of the chain was never freed.", "Go on until the list of nodes is empty.");
  return std::abs(static_cast<double>(top - bottom));
}

inline void expect_flat_stack(const Step& step) {
  const double few = stack_to_free(10, step), many = stack_to_free(500, step);
  if (many < few + 2000) return;
  fail("Freeing 10 steps took " + text(few) + " bytes of stack, and freeing 500 took " + text(many) +
       ". A million would take " + text(std::round((many - few) / 490)) + " MB, and a program has about 8.");
}

inline void exercise_4() {
  const char* const null_input =
      " If it crashes, a pointer that was moved from may still be in some node's inputs: clear them after "
      "moving.";
  const std::string by_value =
      "Capture a copy of the number. A reference, as in [&y], ends the leak, but it dangles: the closure "
      "runs "
      "after that variable has gone.";
  check("exp(2), with dy = 3",
        "The derivative of exp is its own output, so dx = dy * y. " + by_value +
            " If it does so already, and this crashes or never ends, look at your destructor.",
        [] {
          const Var<double> x = leaf(2.0), y = exp(x);
          expect("dx", parts_of(y, {x}, 3.0), {3 * std::exp(2.0)});
          expect("The value", {y->value}, {std::exp(2.0)});
        });
  check("exp(2), with dy = 1, after the caller has reused its variables for exp(5)", by_value, [] {
    Var<double> x = leaf(2.0), y = exp(x);
    const Var<double> input = x, output = y;
    x = leaf(5.0);
    y = exp(x);
    expect("dx", parts_of(output, {input}, 1.0), {std::exp(2.0)});
  });
  check("a graph is freed with its last Var",
        std::string(
            "A closure that captures its own node keeps it alive for ever. Capture the number instead.") +
            null_input,
        [] {
          expect_freed("exp(x)", [](const Var<double>& x) { return exp(x); });
          expect_freed("tanh(x)", [](const Var<double>& x) { return tanh(x); });
          expect_freed("x * x", [](const Var<double>& x) { return x * x; });
          expect_freed("x - x", [](const Var<double>& x) { return x - x; });
        });
  check("freeing a chain of x = x + 1 takes little stack",
        std::string("In ~Node, move the inputs to a list. Before you let a node of that list die, move its "
                    "inputs to the list too.") +
            null_input,
        [] {
          expect_flat_stack([](const Var<double>& x) { return x + leaf(1.0); });
          expect_flat_stack([](const Var<double>& x) { return leaf(1.0) + x; });
        });
  check("freeing a chain of x = x + x takes little stack",
        "Here two pointers own each node. Move both to the list, and ask for use_count() only when you take "
        "one off it.",
        [] { expect_flat_stack([](const Var<double>& x) { return x + x; }); });
  check("freeing chains of *, -, tanh and exp takes little stack",
        "A closure that captures a Var is an owner that the destructor does not see. Capture only numbers, "
        "in the ops of exercise 2 too.",
        [] {
          expect_flat_stack([](const Var<double>& x) { return x * x; });
          expect_flat_stack([](const Var<double>& x) { return x - x; });
          expect_flat_stack([](const Var<double>& x) { return tanh(x); });
          expect_flat_stack([](const Var<double>& x) { return exp(x); });
        });
  check("b = a * a at a = 3 still works after tanh(b + b) was freed",
        "Take the inputs only from a node that is about to die: one whose use_count() is 1.", [] {
          const Var<double> a = leaf(3.0), b = a * a;
          tanh(b + b);
          expect("The number of b's inputs", {1.0 * std::count(b->inputs.begin(), b->inputs.end(), a)}, {2});
          backward(b);
          expect("da", {a->grad}, {6});
        });
}

inline const bool has_4 = add_exercise(4, exercise_4);

}  // namespace course
