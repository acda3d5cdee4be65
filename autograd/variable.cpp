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

bool detail::is_recording() { return recording; }

Variable parameter(Tensor value) {
  require(value.defined(), "parameter: the tensor is undefined");
  Variable leaf;
  leaf.node_ = std::make_shared<detail::Node>("parameter", value);
  leaf.node_->leaf_value = std::move(value);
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
  for (const Variable& input : inputs)
    result.node_->inputs.push_back(input.requires_grad() ? input.node_ : nullptr);
  return result;
}

const std::shared_ptr<detail::Node>& detail::node_of(const Variable& x) { return x.node_; }

const Tensor& Variable::value() const { return node_ && node_->is_leaf ? node_->leaf_value : value_; }

bool Variable::requires_grad() const { return node_ && !node_->is_frozen; }

void Variable::retain_grad() const {
  require(requires_grad(), "retain_grad: the value depends on no parameter, so it gets no gradient");
  node_->retains_grad = true;
}

Tensor Variable::grad() const {
  require(node_ && (node_->is_leaf || node_->retains_grad),
          "grad: only a parameter keeps its gradient; call retain_grad() before backward");
  return node_->grad;
}

void Variable::zero_grad() const {
  if (node_) node_->grad = {};
}

std::string to_string(const Variable& x) {
  return to_string(x.value()) + (x.requires_grad() ? " (" + detail::node_of(x)->op + ")" : "");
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
