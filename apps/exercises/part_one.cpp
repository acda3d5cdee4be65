// The worked numbers of chapters 1 to 8, on the finished engine. `./run course N` prints them.
#include "checks/strokes.hpp"

namespace {

void show(const char* name, const Matrix& x) {
  std::printf("%s %s\n", name, course::text(x.numbers, 6, x.cols).c_str());
}

void dual_numbers() {
  const Dual w(2, 1), x = 3, b = -1;
  const Dual error = w * x + b - 1;
  const Dual loss = error * error;
  std::printf("loss %g, slope %g\n", loss.value, loss.slope);
}

void closures() {
  const Var<double> w = leaf(2.0), x = leaf(3.0);
  const Var<double> p = w * x;
  const std::vector<double> parts = p->vjp(8);
  std::printf("p %g, dw %g, dx %g\n", p->value, parts[0], parts[1]);
}

void backward_pass() {
  const Var<double> a = leaf(3.0);
  const Var<double> b = a * a;
  const Var<double> m = b * a;
  const Var<double> c = m + b;
  backward(c);
  std::printf("c %g, dm %g, db %g, da %g\n", c->value, m->grad, b->grad, a->grad);
}

void ownership() {
  const Var<double> a = leaf(3.0);
  Var<double> b = a * a;
  std::printf("a has %ld owners\n", a.use_count());
  b = nullptr;
  std::printf("and then %ld\n", a.use_count());
}

void broadcasting() {
  const Var<Matrix> column = leaf(Matrix(2, 1, {1, 2})), row = leaf(Matrix(1, 3, {10, 20, 30}));
  const Var<Matrix> table = column * row;
  backward(table, Matrix(2, 3, {1, 1, 1, 1, 1, 1}));
  show("table", table->value);
  show("dcolumn", column->grad);
  show("drow", row->grad);
}

void matrix_product() {
  const Var<Matrix> a = leaf(Matrix(2, 2, {1, 2, 3, 4})), b = leaf(Matrix(2, 2, {5, 6, 7, 8}));
  const Var<Matrix> y = matmul(a, b);
  backward(y, Matrix(2, 2, {1, 2, 0, -1}));
  show("y", y->value);
  show("da", a->grad);
  show("db", b->grad);
}

void softmax_of_three() {
  const Var<Matrix> s = leaf(Matrix(3, 1, {0, 0, std::log(2.0)})), a = softmax(s);
  backward(a, Matrix(3, 1, {-4, 4, 4}));
  show("a", a->value);
  show("ds", s->grad);
}

void training() { course::train_on_strokes(1, true); }

}  // namespace

int main(int count, char** arguments) {
  int number = 0;
  for (const auto chapter : {dual_numbers, closures, backward_pass, ownership, broadcasting, matrix_product,
                             softmax_of_three, training}) {
    ++number;
    if (count > 1 && arguments[1] != std::to_string(number)) continue;
    std::printf("\nChapter %d\n", number);
    chapter();
  }
  return 0;
}
