#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad::detail {

/// One step of the graph. It holds no large value, so what backward does not need is freed at once.
struct Node {
  std::string op;
  Shape shape;
  DType dtype;
  Time time = tick();                         // a node is always younger than its inputs
  std::vector<std::shared_ptr<Node>> inputs;  // null for a constant
  Backward backward;                          // empty once it has run
  bool is_leaf = false, is_frozen = false, retains_grad = false;
  bool is_in_module = false;
  Tensor grad;        // kept by leaves, and on request
  Tensor leaf_value;  // here, so that every handle of a parameter sees a change of its dtype
  Tensor shown;       // for the viewer alone

  Node(std::string name, const Tensor& value);
  ~Node();

  /// inputs[i], or an Error that names the op.
  const std::shared_ptr<Node>& input(std::size_t i) const {
    require(i < inputs.size(), "{}: backward asks for input {}, but the op has {}", op, i, inputs.size());
    return inputs[i];
  }

  /// A Variable is a value and a node, which is null for a constant. These two join and part them.
  static Variable join(Tensor value, std::shared_ptr<Node> node);
  static const std::shared_ptr<Node>& of(const Variable& x) { return x.node_; }
};

inline const std::shared_ptr<Node>& node_of(const Variable& x) { return Node::of(x); }

/// Whether this thread's ops leave nodes. It is false in the scope of a NoGrad.
bool& is_recording();

/// The nodes that have a gradient waiting, by their time of birth.
class BackwardPass {
 public:
  /// Gives y its gradient.
  void start_at(const Variable& y, const Tensor& dy);
  /// The sum of what the node has been sent so far; undefined before the first part.
  Tensor& gradient_of(const std::shared_ptr<Node>& node);
  /// Runs the ops that were born after `start`, and frees them.
  void run(Time start = 0);
  /// It comes last, so that a pass that fails changes no parameter's gradient.
  void add_to_parameters();

  struct Waiting {
    std::shared_ptr<Node> node;
    Tensor gradient;
  };
  std::map<Time, Waiting> ops, leaves;
  const Time began = tick();
};

}  // namespace milgrad::detail
