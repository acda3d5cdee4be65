// A Variable is a tensor that remembers how it was made. `record_op` adds a step to that record.
#pragma once

#include <functional>

#include <milgrad/tensor/print.hpp>

namespace milgrad {
namespace detail {
struct Node;
class BackwardPass;
class RecordedPass;
}  // namespace detail

class Variable {
 public:
  Variable() = default;
  /// A constant: no gradient flows into it.
  Variable(Tensor value) : value_(std::move(value)) {}

  const Tensor& value() const;
  const Shape& shape() const { return value().shape(); }
  Index rank() const { return value().rank(); }
  Index size(Index axis) const { return value().size(axis); }
  DType dtype() const { return value().dtype(); }
  double item() const { return value().item(); }
  bool requires_grad() const;
  Variable detach() const { return value(); }
  /// These two are Tensor's, with gradients.
  Variable to(DType dtype) const;
  const Variable operator[](Index i) const;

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
  friend struct detail::Node;
  Tensor value_;  // a parameter's is in its node
  std::shared_ptr<detail::Node> node_;
};

using NamedVariables = std::vector<std::pair<std::string, Variable>>;

/// A leaf of the graph, whose gradient is kept. It shares `value`'s storage.
Variable parameter(Tensor value);

/// The value, and the op that made it: "[2, 4] (multiply)".
std::string to_string(const Variable& x, std::string_view number = ".6g");

/// In its scope, this thread records no graph.
class NoGrad {
 public:
  NoGrad();

 private:
  detail::ScopedValue<bool> recording_;
};

class RecordedGrads;

/// What an op's derivative gets from `backward`, to hand on the gradients of its inputs. They count from 0.
class InputGrads {
 public:
  InputGrads(const detail::Node& node, detail::BackwardPass& pass) : node_(node), pass_(pass) {}
  /// False if input i needs no gradient, so that the work can be skipped.
  bool wants(std::size_t i) const;
  /// Adds to the gradient of input i. It must have that input's shape and dtype.
  void add(std::size_t i, Tensor gradient);
  /// In place of `add`, for a gradient that is mostly 0: the sum so far, to add to a part of it.
  Tensor total(std::size_t i);
  /// In place of `add`: hands the gradient to a graph that was built just now, from the op's inputs.
  void add_through(const Variable& y, Tensor gradient);
  /// These say what a saved tensor is: the op's input i, its output, or a constant such as a mask. Here that
  /// changes nothing.
  Tensor input(std::size_t, const Tensor& saved) const { return saved; }
  Tensor output(const Tensor& saved) const { return saved; }
  Tensor constant(const Tensor& saved) const { return saved; }

  /// Its twin, if it is `grad` that runs the derivative.
  RecordedGrads* recorded = nullptr;

 private:
  const detail::Node& node_;
  detail::BackwardPass& pass_;
};

/// What a derivative gets from `grad`. It deals in Variables, so the derivative's own steps are recorded.
class RecordedGrads {
 public:
  RecordedGrads(std::shared_ptr<detail::Node> node, detail::RecordedPass& pass, Variable gradient)
      : dy(std::move(gradient)), node_(std::move(node)), pass_(pass) {}
  bool wants(std::size_t i) const;
  void add(std::size_t i, const Variable& gradient);
  void add_through(const Variable& y, const Variable& gradient);
  /// These give a saved tensor its place in the graph again, so that a second derivative flows through it.
  Variable input(std::size_t i, const Tensor& saved) const;
  Variable output(const Tensor& saved) const;
  /// For one that a small change of the inputs leaves as it is. If a derivative reads a saved tensor without
  /// any of the three, a second derivative through it is an Error.
  Tensor constant(const Tensor& saved) const;

  const Variable dy;

 private:
  std::shared_ptr<detail::Node> node_;
  detail::RecordedPass& pass_;
};

/// Given dy, the gradient of an op's output, hands on those of its inputs. It captures Tensors by value,
/// never Variables, and changes none of them.
using Backward = std::function<void(const Tensor& dy, InputGrads& grads)>;

namespace detail {
Variable add_node(std::string name, Tensor value, const std::vector<Variable>& inputs, Backward backward);
}

/// `record_op` for a derivative that takes only Tensors.
Variable make_op(std::string name, Tensor value, const std::vector<Variable>& inputs, Backward backward);

/// Records that `value` was computed from `inputs`. The derivative is a Backward. If it has `auto`
/// parameters, `backward` runs it on Tensors, and `grad` on Variables, so that its result can be
/// differentiated in turn. If it names their types, as for a loop over memory, its dy is contiguous, and a
/// second derivative through it is an Error.
template <class Derivative>
Variable record_op(std::string name, Tensor value, const std::vector<Variable>& inputs,
                   Derivative derivative) {
  if constexpr (std::is_invocable_v<const Derivative&, const Variable&, RecordedGrads&>) {
    auto backward = [run = std::move(derivative)](const Tensor& dy, InputGrads& grads) {
      if (grads.recorded == nullptr) {
        run(dy, grads);
      } else {
        run(grads.recorded->dy, *grads.recorded);
      }
    };
    return detail::add_node(std::move(name), std::move(value), inputs, std::move(backward));
  } else {
    return make_op(std::move(name), std::move(value), inputs, std::move(derivative));
  }
}

}  // namespace milgrad

template <>
struct fmt::formatter<milgrad::Variable> : milgrad::detail::FormatNumbers<milgrad::Variable> {};
