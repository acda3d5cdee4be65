#pragma once

#include "check.hpp"
#include "engine.hpp"

namespace course {

struct Named {
  char name;
  Var<double> node;
};

constexpr const char* by_index =
    "Walk along a list that grows with an index: a range-based for does not see what push_back adds, and may "
    "crash.";

/// The last of the nodes is the output.
inline void expect_backward_order(const std::vector<Named>& nodes) {
  const auto name_of = [&](const Node<double>* node) {
    for (const Named& named : nodes) {
      if (named.node.get() == node) return named.name;
    }
    return '?';
  };
  std::string order;
  for (const Node<double>* node : backward_order(nodes.back().node)) order += name_of(node);
  const std::string yours = "Your order is \"" + order + "\", in which ";
  for (const Named& named : nodes) {
    if (order.find(named.name) == std::string::npos)
      fail(yours + named.name + " is missing.",
           std::string("List y itself, its inputs, their inputs and so on, down to the leaves. ") + by_index);
    if (order.find(named.name) != order.rfind(named.name))
      fail(yours + named.name + " comes more than once.", "Keep a std::set of the nodes that you have seen.");
  }
  for (const Named& user : nodes) {
    for (const Var<double>& input : user.node->inputs) {
      if (order.find(name_of(input.get())) < order.find(user.name))
        fail(yours + name_of(input.get()) + " comes before " + user.name + ", which uses it.",
             "The order in which you find the nodes is not enough. Sort them by birth, the youngest first.");
    }
  }
}

/// Frees its nodes from the youngest on, which takes no stack whatever the destructor of Node does.
struct Chain {
  std::vector<Var<double>> nodes;
  ~Chain() {
    while (!nodes.empty()) nodes.pop_back();
  }
};

inline void exercise_3() {
  check("the order for b = a * a, m = b * a, c = m + b", by_index, [] {
    const Var<double> a = leaf(3.0), b = a * a, m = b * a, c = m + b;
    expect_backward_order({{'a', a}, {'b', b}, {'m', m}, {'c', c}});
  });
  check("the order for p = tanh(x), q = tanh(p), r = tanh(q), s = p + r, y = s * p", by_index, [] {
    const Var<double> x = leaf(1.0), p = tanh(x), q = tanh(p), r = tanh(q), s = p + r, y = s * p;
    expect_backward_order({{'x', x}, {'p', p}, {'q', q}, {'r', r}, {'s', s}, {'y', y}});
  });
  check("2 * 3 backward, with dy = 1 and with dy = 10",
        "Set y's grad to dy. Then call each node's vjp with that node's own grad. A leaf has no vjp, so skip "
        "it.",
        [] {
          for (const double dy : {1.0, 10.0}) {
            const Var<double> a = leaf(2.0), b = leaf(3.0);
            backward(a * b, dy);
            expect("[da, db] for dy = " + text(dy), {a->grad, b->grad}, {3 * dy, 2 * dy});
          }
        });
  const char* const add_up =
      "A node that is used several times gets a part from each use. Add them up with +=.";
  check("a * a at a = 3", add_up, [] {
    const Var<double> a = leaf(3.0);
    backward(a * a);
    expect("da", {a->grad}, {6});
  });
  check("b = a * a, m = b * a, c = m + b at a = 3",
        "Call each vjp once, with its own node's grad, when all the parts of that have arrived.", [] {
          const Var<double> a = leaf(3.0), b = a * a, m = b * a, c = m + b;
          backward(c);
          expect("[dm, db, da]", {m->grad, b->grad, a->grad}, {1, 4, 33});
        });
  check("w * 3 and then w * 5, each with its own backward",
        "backward adds to the grad of a leaf. It does not clear it first.", [] {
          const Var<double> w = leaf(2.0);
          backward(w * leaf(3.0));
          backward(w * leaf(5.0));
          expect("dw", {w->grad}, {8});
        });
  check("x = x + x, 12 times: each closure runs once",
        "You follow every path, and there are 4,096. Go through backward_order(y) once.", [] {
          double calls = 0;
          const Var<double> first = leaf(1.0);
          Var<double> x = first;
          for (int i = 0; i < 12; ++i) {
            x = make_op(2 * x->value, {x, x}, [&calls](double dy) {
              ++calls;
              return std::vector{dy, dy};
            });
          }
          backward(x);
          expect("The number of calls", {calls}, {12});
          expect("dx", {first->grad}, {4096});
        });
  check("one pass back agrees with three passes of your dual numbers", add_up, [] {
    const auto f = [](const auto& in) {
      const auto shared = tanh(in[0] * in[1] - in[2]);
      return shared * in[0] + tanh(shared * shared - in[1]);
    };
    const std::vector<Var<double>> in = {leaf(0.5), leaf(-1.5), leaf(0.25)};
    backward(f(in));
    expect("The gradient", {in[0]->grad, in[1]->grad, in[2]->grad}, gradient(f, {0.5, -1.5, 0.25}));
  });
  check("backward through a chain of 40,000 additions",
        "A function that calls itself for each input runs out of stack here. Use a loop, a list of nodes to "
        "visit, and a std::set of those seen.",
        [] {
          Chain chain = {{leaf(0.0), leaf(1.0)}};
          for (int i = 0; i < 40000; ++i) chain.nodes.push_back(chain.nodes.back() + chain.nodes[0]);
          backward(chain.nodes.back());
          expect("The gradient of the start", {chain.nodes[1]->grad}, {1});
        });
}

inline const bool has_3 = add_exercise(3, exercise_3);

}  // namespace course
