// A Variable is a tensor that remembers how it was made. `make_op` adds a step to that record.
#pragma once

#include <functional>

#include <milgrad/tensor/tensor.hpp>

namespace milgrad {

namespace detail {
struct Node;
class BackwardPass;
}  // namespace detail

/// Where an op's backward puts the gradients of its inputs, which count from 0.
class InputGrads {
 public:
  /// False if input i needs no gradient, so that the work can be skipped.
  bool wants(std::size_t i) const;
  /// Adds to the gradient of input i. It must have that input's shape and dtype.
  void add(std::size_t i, Tensor gradient);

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

  const Tensor& value() const { return value_; }
  const Shape& shape() const { return value_.shape(); }
  Index size(Index axis) const { return value_.size(axis); }
  double item() const { return value_.item(); }
  bool requires_grad() const { return node_ != nullptr; }
  Variable detach() const { return value_; }

  /// Adds the gradient of this single number to every parameter that it depends on, and frees the graph.
  void backward() const;
  /// The same for a value of any shape, given its own gradient.
  void backward(const Tensor& dy) const;
  /// What backward has added up for a parameter; undefined before that, and after `zero_grad`.
  Tensor grad() const;
  void zero_grad() const;

 private:
  friend Variable parameter(Tensor value);
  friend Variable make_op(std::string name, Tensor value, const std::vector<Variable>& inputs,
                          Backward backward);
  friend std::string to_dot(const Variable& root, const std::vector<std::pair<std::string, Variable>>& names);

  Tensor value_;
  std::shared_ptr<detail::Node> node_;
};

using NamedVariables = std::vector<std::pair<std::string, Variable>>;

/// A leaf of the graph, whose gradient is kept. It shares `value`'s storage.
Variable parameter(Tensor value);

/// Records that `value` was computed from `inputs`. Every op, built in or not, is one call to this.
Variable make_op(std::string name, Tensor value, const std::vector<Variable>& inputs, Backward backward);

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
