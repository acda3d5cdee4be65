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
inline Dual operator-(Dual a, Dual b) { todo("a - b for Duals"); }
inline Dual operator*(Dual a, Dual b) { todo("a * b for Duals"); }

inline Dual tanh(Dual x) { todo("tanh for a Dual"); }

inline Dual sigmoid(Dual x) { todo("sigmoid for a Dual"); }

using DualFunction = std::function<Dual(const std::vector<Dual>&)>;

/// The slope of f along each of its inputs, at the point x.
inline std::vector<double> gradient(const DualFunction& f, const std::vector<double>& x) { todo("gradient"); }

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
    // Leave this empty until exercise 4.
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
  todo("make_op");
}

inline Var<double> operator+(const Var<double>& a, const Var<double>& b) {
  return make_op(a->value + b->value, {a, b}, [](double dy) { return std::vector{dy, dy}; });
}

inline Var<double> operator-(const Var<double>& a, const Var<double>& b) { todo("a - b for Var<double>"); }

inline Var<double> operator*(const Var<double>& a, const Var<double>& b) { todo("a * b for Var<double>"); }

inline Var<double> tanh(const Var<double>& x) { todo("tanh for a Var<double>"); }

// ==== Exercise 3: the backward pass

/// y and every node that it was made from, each once, and each before all of its inputs.
template <class T>
std::vector<Node<T>*> backward_order(const Var<T>& y) {
  todo("backward_order");
}

/// Takes dy as the gradient of y, and adds to the grad of every node that y was made from.
template <class T>
void backward(const Var<T>& y, const T& dy = 1) {
  todo("backward");
}

// ==== Exercise 4: who owns a node

// Mend this op, which leaks. Then go up to Node, and write its destructor.
inline Var<double> exp(const Var<double>& x) {
  Var<double> y = make_op(std::exp(x->value), {x}, nullptr);
  y->vjp = [y](double dy) { return std::vector{dy * y->value}; };
  return y;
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
inline Matrix zip(const Matrix& a, const Matrix& b, double (*f)(double, double)) { todo("zip"); }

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
inline Matrix sum_to(const Matrix& x, int rows, int cols) { todo("sum_to"); }

inline Var<Matrix> operator+(const Var<Matrix>& a, const Var<Matrix>& b) { todo("a + b for Var<Matrix>"); }

inline Var<Matrix> operator*(const Var<Matrix>& a, const Var<Matrix>& b) { todo("a * b for Var<Matrix>"); }

/// The op that applies f to each element. The dual numbers supply its derivative.
inline Var<Matrix> elementwise(const Var<Matrix>& x, const std::function<Dual(Dual)>& f) {
  todo("elementwise");
}

inline Var<Matrix> tanh(const Var<Matrix>& x) {
  return elementwise(x, [](Dual d) { return tanh(d); });
}
inline Var<Matrix> sigmoid(const Var<Matrix>& x) {
  return elementwise(x, [](Dual d) { return sigmoid(d); });
}

// ==== Exercise 6: the matrix product

inline Matrix transpose(const Matrix& x) { todo("transpose for a Matrix"); }

/// n x m times m x p is n x p. Throws std::invalid_argument if the two m differ.
inline Matrix matmul(const Matrix& a, const Matrix& b) { todo("matmul for Matrix"); }

inline Var<Matrix> transpose(const Var<Matrix>& x) { todo("transpose for a Var<Matrix>"); }

inline Var<Matrix> matmul(const Var<Matrix>& a, const Var<Matrix>& b) { todo("matmul for Var<Matrix>"); }

// ==== Exercise 7: softmax and the loss

/// Turns each column of scores into weights that sum to 1.
inline Var<Matrix> softmax(const Var<Matrix>& scores) { todo("softmax"); }

/// log(1 + exp(x))
inline Dual softplus(Dual x) { todo("softplus"); }

/// Minus the log of the probability that a 1 x 1 logit gives to the label, which is 0 or 1.
inline Var<Matrix> binary_cross_entropy(const Var<Matrix>& logit, int label) { todo("binary_cross_entropy"); }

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

inline Output forward(const Model& m, const Matrix& instances) { todo("forward"); }

/// Takes one step of gradient descent for each bag, in their order. Returns the mean of their losses.
inline double train_epoch(const Model& m, const std::vector<Bag>& bags, double rate) { todo("train_epoch"); }

// ==== Exercise 17: bags of real images

/// The mean of each 2 x 2 block of pixels, row by row, as a single row. Pixels go from 0 to 255, and the
/// results from 0 to 1. An odd last row or column is left out.
inline Matrix shrink(const Matrix& image) { todo("shrink"); }

/// A row for each image. The label says whether any of the images' own labels is the target.
inline Bag make_bag(const std::vector<Matrix>& images, const std::vector<int>& labels, int target) {
  todo("make_bag");
}
