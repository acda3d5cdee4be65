// A Variable is a tensor that remembers how it was made. `make_op` adds a step to that record.
#pragma once

#include <functional>

#include <milgrad/tensor/print.hpp>

namespace milgrad {

class Variable;

namespace detail {
struct Node;
class BackwardPass;
const std::shared_ptr<Node>& node_of(const Variable& x);
}  // namespace detail

/// Where an op's backward puts the gradients of its inputs, which count from 0.
class InputGrads {
 public:
  /// False if input i needs no gradient, so that the work can be skipped.
  bool wants(std::size_t i) const;
  /// Adds to the gradient of input i. It must have that input's shape and dtype.
  void add(std::size_t i, Tensor gradient);
  /// In place of `add`, for a gradient that is mostly 0: the sum so far, to add to a part of it.
  Tensor total(std::size_t i);
  /// In place of `add`: hands the gradient to a graph that was built just now, from the op's inputs.
  void add_through(const Variable& y, Tensor gradient);

 private:
  friend class detail::BackwardPass;
  InputGrads(const detail::Node& node, detail::BackwardPass& pass) : node_(node), pass_(pass) {}
  const detail::Node& node_;
  detail::BackwardPass& pass_;
};

/// Given dy, the gradient of an op's output, hands on those of its inputs. It captures Tensors, never
/// Variables, and changes none of them.
using Backward = std::function<void(const Tensor& dy, InputGrads& grads)>;

class Variable {
 public:
  Variable() = default;
  /// A constant: no gradient flows into it.
  Variable(Tensor value) : value_(std::move(value)) {}

  const Tensor& value() const;
  const Shape& shape() const { return value().shape(); }
  Index size(Index axis) const { return value().size(axis); }
  double item() const { return value().item(); }
  bool requires_grad() const;
  Variable detach() const { return value(); }

  /// Adds the gradient of this single number to every parameter that it depends on, and frees the graph.
  void backward() const;
  /// The same for a value of any shape, given its own gradient.
  void backward(const Tensor& dy) const;
  /// What backward has added up for a parameter; undefined before that, and after `zero_grad`.
  Tensor grad() const;
  void zero_grad() const;
  /// Lets `grad` work for a value that is no parameter. Call it before backward.
  void retain_grad() const;

 private:
  friend Variable parameter(Tensor value);
  friend Variable make_op(std::string name, Tensor value, const std::vector<Variable>& inputs,
                          Backward backward);
  friend const std::shared_ptr<detail::Node>& detail::node_of(const Variable& x);

  Tensor value_;  // a parameter's is in its node
  std::shared_ptr<detail::Node> node_;
};

using NamedVariables = std::vector<std::pair<std::string, Variable>>;

/// A leaf of the graph, whose gradient is kept. It shares `value`'s storage.
Variable parameter(Tensor value);

/// Records that `value` was computed from `inputs`. Every op, built in or not, is one call to this.
Variable make_op(std::string name, Tensor value, const std::vector<Variable>& inputs, Backward backward);

/// The value, and the op that made it: "[2, 4] (multiply)".
std::string to_string(const Variable& x);

/// In its scope, this thread records no graph.
class NoGrad {
 public:
  NoGrad();
  ~NoGrad();
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;

 private:
  bool was_recording_;
};

}  // namespace milgrad

template <>
struct fmt::formatter<milgrad::Variable> : milgrad::detail::FormatAsText<milgrad::Variable> {};
