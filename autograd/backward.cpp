// Reverse mode. A node's gradient is complete once all its users have run, and they are all younger than it.
// So the whole algorithm is: run the youngest node that has a gradient waiting, until none is left.
#include <milgrad/autograd/inspect.hpp>
#include <milgrad/autograd/node.hpp>
#include <milgrad/tensor/elementwise.hpp>

namespace milgrad {
namespace {

/// total += part, in place where nobody else can see it. The first part is taken over without a copy.
void accumulate(Tensor& total, Tensor part) {
  if (!total.defined()) {
    total = std::move(part);
  } else if (total.is_sole_owner() && total.is_contiguous()) {
    total += part;
  } else {
    total = total + part;
  }
}

}  // namespace

class detail::BackwardPass {
 public:
  void send(const std::shared_ptr<Node>& node, Tensor gradient) {
    Waiting& entry = (node->is_leaf ? leaves_ : ops_)[node->time];
    entry.node = node;
    accumulate(entry.gradient, std::move(gradient));
  }

  Tensor total(const std::shared_ptr<Node>& node) {
    Tensor& gradient = (node->is_leaf ? leaves_ : ops_)[node->time].gradient;
    if (!gradient.defined()) send(node, Tensor::zeros(node->shape, node->dtype));
    if (!gradient.is_sole_owner() || !gradient.is_contiguous()) gradient = gradient.clone();
    return gradient;
  }

  void run() {
    while (!ops_.empty()) {
      const Waiting youngest = std::move(ops_.extract(std::prev(ops_.end())).mapped());
      Node& node = *youngest.node;
      require(bool(node.backward),
              "backward: op '{}' has run already, and its graph is freed; run forward again", node.op);
      if (node.retains_grad) node.grad = youngest.gradient.clone();
      const ReadAsOf saved_tensors(node.time, node.op);
      InputGrads grads(node, *this);
      node.backward(youngest.gradient, grads);
      node.backward = nullptr;
      node.inputs.clear();
      after_backward(node.op);
    }
    // Last, so that a pass that fails changes no parameter's gradient.
    const ReadAsOf unchecked(0, "");  // gradients are meant to change, also if this pass runs inside another
    for (auto& entry : leaves_) {
      Tensor& gradient = entry.second.gradient;
      const bool own = gradient.is_sole_owner() && gradient.is_contiguous();
      accumulate(entry.second.node->grad, own ? std::move(gradient) : gradient.clone());
    }
  }

 private:
  struct Waiting {
    std::shared_ptr<Node> node;
    Tensor gradient;
  };
  std::map<Time, Waiting> ops_, leaves_;
};

bool InputGrads::wants(std::size_t i) const {
  require(i < node_.inputs.size(), "{}: backward asks for input {}, but the op has {}", node_.op, i,
          node_.inputs.size());
  return node_.inputs[i] != nullptr;
}

void InputGrads::add(std::size_t i, Tensor gradient) {
  if (!wants(i)) return;
  const detail::Node& input = *node_.inputs[i];
  require(gradient.defined() && gradient.shape() == input.shape && gradient.dtype() == input.dtype,
          "{}: backward gives input {} a gradient of {} {}, but the input is {} {}", node_.op, i,
          name_of(gradient.dtype()), gradient.shape(), name_of(input.dtype), input.shape);
  detail::check_gradient(node_.op, i, gradient);
  pass_.send(node_.inputs[i], std::move(gradient));
}

Tensor InputGrads::total(std::size_t i) {
  require(wants(i), "{}: input {} has no gradient to add to", node_.op, i);
  return pass_.total(node_.inputs[i]);
}

/// The new nodes are the youngest of all, so they run next.
void InputGrads::add_through(const Variable& y, Tensor gradient) {
  if (y.requires_grad()) pass_.send(detail::node_of(y), std::move(gradient));
}

void Variable::backward() const {
  require(value().count() == 1, "backward: shape {} is not a single number; sum it, or pass its gradient",
          shape());
  backward(Tensor::ones(shape(), value().dtype()));
}

void Variable::backward(const Tensor& dy) const {
  require(requires_grad(), "backward: the value depends on no parameter, or was computed under NoGrad");
  require(dy.shape() == shape() && dy.dtype() == value().dtype(),
          "backward: the gradient is {} {}, but the value is {} {}", name_of(dy.dtype()), dy.shape(),
          name_of(value().dtype()), shape());
  detail::BackwardPass pass;
  pass.send(node_, dy.clone());
  pass.run();
}

}  // namespace milgrad
