#include <milgrad/autograd/variable.hpp>

#include <utility>

#include <milgrad/autograd/inspect.hpp>
#include <milgrad/autograd/node.hpp>

namespace milgrad {
namespace {

thread_local bool recording = true;

}  // namespace

NoGrad::NoGrad() : was_recording_(std::exchange(recording, false)) {}
NoGrad::~NoGrad() { recording = was_recording_; }

Variable parameter(Tensor value) {
  require(value.defined(), "parameter: the tensor is undefined");
  Variable leaf(std::move(value));
  leaf.node_ = std::make_shared<detail::Node>("parameter", leaf.value_);
  leaf.node_->is_leaf = true;
  return leaf;
}

Variable make_op(std::string name, Tensor value, const std::vector<Variable>& inputs, Backward backward) {
  detail::after_forward(name, value, inputs);
  Variable result(std::move(value));
  if (!recording || std::none_of(inputs.begin(), inputs.end(), std::mem_fn(&Variable::requires_grad)))
    return result;
  result.node_ = std::make_shared<detail::Node>(std::move(name), result.value_);
  result.node_->backward = std::move(backward);
  result.node_->inputs.reserve(inputs.size());
  for (const Variable& input : inputs) result.node_->inputs.push_back(input.node_);
  return result;
}

Tensor Variable::grad() const {
  require(node_ && node_->is_leaf, "grad: only a parameter keeps its gradient");
  return node_->grad;
}

void Variable::zero_grad() const {
  if (node_) node_->grad = {};
}

/// Frees a chain with a work list: left to the destructors, a long one would overflow the stack.
detail::Node::~Node() {
  std::vector<std::shared_ptr<Node>> orphans = std::move(inputs);
  while (!orphans.empty()) {
    const std::shared_ptr<Node> node = std::move(orphans.back());
    orphans.pop_back();
    if (node.use_count() != 1) continue;
    orphans.insert(orphans.end(), node->inputs.begin(), node->inputs.end());
    node->inputs.clear();
  }
}

}  // namespace milgrad
