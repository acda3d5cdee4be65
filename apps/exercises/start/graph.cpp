// A graph for your engine to draw. Change it as you like: ./run exercise 3 draws it again.
#include "draw_graph.hpp"

int main() {
  const Var<double> a = leaf(3.0);
  const Var<double> b = a * a;
  const Var<double> m = b * a;
  const Var<double> c = m + b;
  backward(c);
  course::draw_graph(c, {{a, "a"}, {b, "b"}, {m, "m"}, {c, "c"}});
}
