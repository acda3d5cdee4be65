#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad::detail {

/// One step of the graph. It does not hold its value, so what backward does not need is freed at once.
struct Node {
  std::string op;
  Shape shape;
  DType dtype;
  Time time = tick();                         // a node is always younger than its inputs
  std::vector<std::shared_ptr<Node>> inputs;  // null for a constant
  Backward backward;                          // empty once it has run
  bool is_leaf = false;
  Tensor grad;  // leaves only

  Node(std::string name, const Tensor& value)
      : op(std::move(name)), shape(value.shape()), dtype(value.dtype()) {}
  ~Node();
};

}  // namespace milgrad::detail
