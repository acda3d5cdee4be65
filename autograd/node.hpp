#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad::detail {

/// The value, if `to_html` is to show it; or else no tensor.
Tensor kept_to_show(const Tensor& value);

/// One step of the graph. It holds no large value, so what backward does not need is freed at once.
struct Node {
  std::string op;
  Shape shape;
  DType dtype;
  Time time = tick();                         // a node is always younger than its inputs
  std::vector<std::shared_ptr<Node>> inputs;  // null for a constant
  Backward backward;                          // empty once it has run
  bool is_leaf = false, is_frozen = false, retains_grad = false;
  Tensor grad;        // kept by leaves, and on request
  Tensor leaf_value;  // here, so that every handle of a parameter sees a change of its dtype
  Tensor shown;

  Node(std::string name, const Tensor& value)
      : op(std::move(name)), shape(value.shape()), dtype(value.dtype()), shown(kept_to_show(value)) {}
  ~Node();
};

/// False in the scope of a NoGrad.
bool is_recording();

}  // namespace milgrad::detail
