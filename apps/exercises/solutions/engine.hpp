// An autodiff engine, and attention MIL on it. docs/course/ explains each part.
// Keep the lines that begin with "// ====": ./run exercise finds the parts by them.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

/// Stands where your code is still missing.
[[noreturn]] inline void todo(const std::string& what) { throw std::logic_error("not written yet: " + what); }

// ==== Exercise 1: dual numbers

/// A number, and how fast it changes when the chosen input does. A plain number has the slope 0.
struct Dual {
  double value, slope;
  Dual(double v = 0, double s = 0) : value(v), slope(s) {}
};

inline Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
inline Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.slope - b.slope}; }
inline Dual operator*(Dual a, Dual b) { return {a.value * b.value, a.slope * b.value + a.value * b.slope}; }

inline Dual tanh(Dual x) {
  const double y = std::tanh(x.value);
  return {y, (1 - y * y) * x.slope};
}

inline Dual sigmoid(Dual x) {
  const double y = 1 / (1 + std::exp(-x.value));
  return {y, y * (1 - y) * x.slope};
}

using DualFunction = std::function<Dual(const std::vector<Dual>&)>;

/// The slope of f along each of its inputs, at the point x.
inline std::vector<double> gradient(const DualFunction& f, const std::vector<double>& x) {
  std::vector<Dual> inputs(x.begin(), x.end());
  std::vector<double> slopes;
  for (Dual& input : inputs) {
    input.slope = 1;
    slopes.push_back(f(inputs).slope);
    input.slope = 0;
  }
  return slopes;
}

// ==== Exercises 2 and 4: the node

inline long nodes_born = 0;

/// One step of a computation. T is the type of its value: double at first, and later Matrix.
template <class T>
struct Node {
  /// Takes the gradient of this node's value, and returns what that adds to the gradient of each input.
  using Vjp = std::function<std::vector<T>(const T& dy)>;

  T value = 0;
  T grad = 0;
  std::vector<std::shared_ptr<Node>> inputs;  // A leaf has no inputs, and no vjp.
  Vjp vjp;
  long birth = nodes_born++;

  ~Node() {
    std::vector<std::shared_ptr<Node>> pending = std::move(inputs);
    while (!pending.empty()) {
      const std::shared_ptr<Node> node = std::move(pending.back());
      pending.pop_back();
      if (node.use_count() > 1) continue;  // It has another owner, so it lives on, with its inputs.
      for (std::shared_ptr<Node>& input : node->inputs) pending.push_back(std::move(input));
      node->inputs.clear();
    }
  }
};

template <class T>
using Var = std::shared_ptr<Node<T>>;

template <class T>
Var<T> leaf(const T& value) {
  Var<T> node = std::make_shared<Node<T>>();
  node->value = value;
  return node;
}

// ==== Exercise 2: closures and operators

/// A new node that remembers how it was made.
template <class T>
Var<T> make_op(const T& value, const std::vector<Var<T>>& inputs, const typename Node<T>::Vjp& vjp) {
  Var<T> node = leaf(value);
  node->inputs = inputs;
  node->vjp = vjp;
  return node;
}

inline Var<double> operator+(const Var<double>& a, const Var<double>& b) {
  return make_op(a->value + b->value, {a, b}, [](double dy) { return std::vector{dy, dy}; });
}

inline Var<double> operator-(const Var<double>& a, const Var<double>& b) {
  return make_op(a->value - b->value, {a, b}, [](double dy) { return std::vector{dy, -dy}; });
}

inline Var<double> operator*(const Var<double>& a, const Var<double>& b) {
  const double left = a->value, right = b->value;
  return make_op(left * right, {a, b}, [left, right](double dy) {
    return std::vector{dy * right, dy * left};
  });
}

inline Var<double> tanh(const Var<double>& x) {
  const double y = std::tanh(x->value);
  return make_op(y, {x}, [y](double dy) { return std::vector{dy * (1 - y * y)}; });
}

// ==== Exercise 3: the backward pass

/// y and every node that it was made from, each once, and each before all of its inputs.
template <class T>
std::vector<Node<T>*> backward_order(const Var<T>& y) {
  std::vector<Node<T>*> nodes = {y.get()};
  std::set<Node<T>*> seen = {y.get()};
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    for (const Var<T>& input : nodes[next]->inputs) {
      if (seen.insert(input.get()).second) nodes.push_back(input.get());
    }
  }
  std::sort(nodes.begin(), nodes.end(), [](Node<T>* a, Node<T>* b) { return a->birth > b->birth; });
  return nodes;
}

/// Takes dy as the gradient of y, and adds to the grad of every node that y was made from.
template <class T>
void backward(const Var<T>& y, const T& dy = 1) {
  y->grad = dy;
  for (Node<T>* node : backward_order(y)) {
    if (!node->vjp) continue;
    const std::vector<T> parts = node->vjp(node->grad);
    for (std::size_t i = 0; i < parts.size(); ++i) node->inputs[i]->grad += parts[i];
  }
}

// ==== Exercise 4: who owns a node

inline Var<double> exp(const Var<double>& x) {
  const double y = std::exp(x->value);
  return make_op(y, {x}, [y](double dy) { return std::vector{dy * y}; });
}

// ==== Exercise 5: matrices and broadcasting

/// Matrix(2, 3) is full of zeros, Matrix(1, 2, {5, 6}) has these numbers, and a plain number is 1 x 1.
struct Matrix {
  int rows, cols;
  std::vector<double> numbers;  // Row after row.

  Matrix(double number = 0) : Matrix(1, 1, {number}) {}
  Matrix(int r, int c, std::vector<double> n = {}) : rows(r), cols(c), numbers(std::move(n)) {
    numbers.resize(r * c);
  }
  double& operator()(int i, int j) { return numbers[place(i, j)]; }
  double operator()(int i, int j) const { return numbers[place(i, j)]; }
  std::string shape() const { return std::to_string(rows) + " x " + std::to_string(cols); }
  int place(int i, int j) const {
    if (i >= 0 && i < rows && j >= 0 && j < cols) return i * cols + j;
    throw std::out_of_range("a " + shape() + " matrix has no element (" + std::to_string(i) + ", " +
                            std::to_string(j) + ")");
  }
};

/// f of each pair of elements, with broadcasting. Throws std::invalid_argument if the shapes do not fit.
inline Matrix zip(const Matrix& a, const Matrix& b, double (*f)(double, double)) {
  const auto fit = [](int m, int n) { return m == n || m == 1 || n == 1; };
  if (!fit(a.rows, b.rows) || !fit(a.cols, b.cols))
    throw std::invalid_argument("cannot broadcast " + a.shape() + " with " + b.shape());
  Matrix y(std::max(a.rows, b.rows), std::max(a.cols, b.cols));
  for (int i = 0; i < y.rows; ++i) {
    for (int j = 0; j < y.cols; ++j) y(i, j) = f(a(i % a.rows, j % a.cols), b(i % b.rows, j % b.cols));
  }
  return y;
}

inline Matrix operator+(const Matrix& a, const Matrix& b) {
  return zip(a, b, [](double p, double q) { return p + q; });
}
inline Matrix operator-(const Matrix& a, const Matrix& b) {
  return zip(a, b, [](double p, double q) { return p - q; });
}
inline Matrix operator*(const Matrix& a, const Matrix& b) {
  return zip(a, b, [](double p, double q) { return p * q; });
}
inline Matrix& operator+=(Matrix& a, const Matrix& b) { return a = a + b; }

/// Sums x down to rows x cols. Each of the two is either x's own size or 1.
inline Matrix sum_to(const Matrix& x, int rows, int cols) {
  Matrix sum(rows, cols);
  for (int i = 0; i < x.rows; ++i) {
    for (int j = 0; j < x.cols; ++j) sum(i % rows, j % cols) += x(i, j);
  }
  return sum;
}

inline Var<Matrix> operator+(const Var<Matrix>& a, const Var<Matrix>& b) {
  const Matrix left = a->value, right = b->value;
  return make_op(left + right, {a, b}, [left, right](const Matrix& dy) {
    return std::vector{sum_to(dy, left.rows, left.cols), sum_to(dy, right.rows, right.cols)};
  });
}

inline Var<Matrix> operator*(const Var<Matrix>& a, const Var<Matrix>& b) {
  const Matrix left = a->value, right = b->value;
  return make_op(left * right, {a, b}, [left, right](const Matrix& dy) {
    return std::vector{sum_to(dy * right, left.rows, left.cols), sum_to(dy * left, right.rows, right.cols)};
  });
}

/// The op that applies f to each element. The dual numbers supply its derivative.
inline Var<Matrix> elementwise(const Var<Matrix>& x, const std::function<Dual(Dual)>& f) {
  Matrix y = x->value, slopes = x->value;
  for (std::size_t i = 0; i < y.numbers.size(); ++i) {
    const Dual result = f({x->value.numbers[i], 1});
    y.numbers[i] = result.value;
    slopes.numbers[i] = result.slope;
  }
  return make_op(y, {x}, [slopes](const Matrix& dy) { return std::vector{dy * slopes}; });
}

inline Var<Matrix> tanh(const Var<Matrix>& x) {
  return elementwise(x, [](Dual d) { return tanh(d); });
}
inline Var<Matrix> sigmoid(const Var<Matrix>& x) {
  return elementwise(x, [](Dual d) { return sigmoid(d); });
}

// ==== Exercise 6: the matrix product

inline Matrix transpose(const Matrix& x) {
  Matrix y(x.cols, x.rows);
  for (int i = 0; i < x.rows; ++i) {
    for (int j = 0; j < x.cols; ++j) y(j, i) = x(i, j);
  }
  return y;
}

/// n x m times m x p is n x p. Throws std::invalid_argument if the two m differ.
inline Matrix matmul(const Matrix& a, const Matrix& b) {
  if (a.cols != b.rows) throw std::invalid_argument("cannot multiply " + a.shape() + " by " + b.shape());
  Matrix y(a.rows, b.cols);
  for (int i = 0; i < a.rows; ++i) {
    for (int j = 0; j < b.cols; ++j) {
      for (int k = 0; k < a.cols; ++k) y(i, j) += a(i, k) * b(k, j);
    }
  }
  return y;
}

inline Var<Matrix> transpose(const Var<Matrix>& x) {
  return make_op(transpose(x->value), {x}, [](const Matrix& dy) { return std::vector{transpose(dy)}; });
}

inline Var<Matrix> matmul(const Var<Matrix>& a, const Var<Matrix>& b) {
  const Matrix left = a->value, right = b->value;
  return make_op(matmul(left, right), {a, b}, [left, right](const Matrix& dy) {
    return std::vector{matmul(dy, transpose(right)), matmul(transpose(left), dy)};
  });
}

// ==== Exercise 7: softmax and the loss

/// Turns each column of scores into weights that sum to 1.
inline Var<Matrix> softmax(const Var<Matrix>& scores) {
  const Matrix& s = scores->value;
  Matrix largest(1, s.cols);
  for (int j = 0; j < s.cols; ++j) {
    largest(0, j) = s(0, j);
    for (int i = 1; i < s.rows; ++i) largest(0, j) = std::max(largest(0, j), s(i, j));
  }
  const Matrix e = zip(s, largest, [](double p, double q) { return std::exp(p - q); });
  const Matrix a = zip(e, sum_to(e, 1, e.cols), [](double p, double q) { return p / q; });
  return make_op(a, {scores},
                 [a](const Matrix& da) { return std::vector{a * (da - sum_to(a * da, 1, a.cols))}; });
}

/// log(1 + exp(x))
inline Dual softplus(Dual x) {
  const double y = std::max(x.value, 0.0) + std::log1p(std::exp(-std::abs(x.value)));
  return {y, sigmoid(x).value * x.slope};
}

/// Minus the log of the probability that a 1 x 1 logit gives to the label, which is 0 or 1.
inline Var<Matrix> binary_cross_entropy(const Var<Matrix>& logit, int label) {
  return elementwise(logit, [label](Dual l) { return softplus(label == 1 ? 0 - l : l); });
}

// ==== Exercise 8: gated attention, trained

struct Bag {
  Matrix instances;  // n x features, a row for each instance.
  int label;
};

struct Model {
  Var<Matrix> W, b;     // The encoder: features x width, and 1 x width.
  Var<Matrix> V, U, w;  // The attention: width x hidden twice, and hidden x 1.
  Var<Matrix> c, d;     // The head: width x 1, and 1 x 1.
  std::vector<Var<Matrix>> parameters() const { return {W, b, V, U, w, c, d}; }
};

struct Output {
  Var<Matrix> logit;    // 1 x 1
  Var<Matrix> weights;  // n x 1
};

inline Output forward(const Model& m, const Matrix& instances) {
  const Var<Matrix> h = tanh(matmul(leaf(instances), m.W) + m.b);
  const Var<Matrix> scores = matmul(tanh(matmul(h, m.V)) * sigmoid(matmul(h, m.U)), m.w);
  const Var<Matrix> a = softmax(scores);
  const Var<Matrix> z = matmul(transpose(a), h);
  return {matmul(z, m.c) + m.d, a};
}

/// Takes one step of gradient descent for each bag, in their order. Returns the mean of their losses.
inline double train_epoch(const Model& m, const std::vector<Bag>& bags, double rate) {
  double total = 0;
  for (const Bag& bag : bags) {
    const Var<Matrix> loss = binary_cross_entropy(forward(m, bag.instances).logit, bag.label);
    backward(loss);
    for (const Var<Matrix>& parameter : m.parameters()) {
      parameter->value = parameter->value - rate * parameter->grad;
      parameter->grad = 0;
    }
    total += loss->value(0, 0);
  }
  return total / bags.size();
}

// ==== Exercise 17: bags of real images

/// The mean of each 2 x 2 block of pixels, row by row, as a single row. Pixels go from 0 to 255, and the
/// results from 0 to 1. An odd last row or column is left out.
inline Matrix shrink(const Matrix& image) {
  const int rows = image.rows / 2, cols = image.cols / 2;
  Matrix row(1, rows * cols);
  for (int i = 0; i < 2 * rows; ++i) {
    for (int j = 0; j < 2 * cols; ++j) row(0, i / 2 * cols + j / 2) += image(i, j) / 4 / 255;
  }
  return row;
}

/// A row for each image. The label says whether any of the images' own labels is the target.
inline Bag make_bag(const std::vector<Matrix>& images, const std::vector<int>& labels, int target) {
  Bag bag = {Matrix(static_cast<int>(images.size()), shrink(images[0]).cols), 0};
  for (int k = 0; k < bag.instances.rows; ++k) {
    const Matrix row = shrink(images[k]);
    for (int j = 0; j < row.cols; ++j) bag.instances(k, j) = row(0, j);
    if (labels[k] == target) bag.label = 1;
  }
  return bag;
}
