#include <milgrad/autograd/variable.hpp>

#include <milgrad/autograd/inspect.hpp>
#include <milgrad/autograd/node.hpp>

namespace milgrad {

bool& detail::is_recording() {
  thread_local bool recording = true;
  return recording;
}

NoGrad::NoGrad() : recording_(detail::is_recording(), false) {}

Variable parameter(Tensor value) {
  require(value.defined(), "parameter: the tensor is undefined");
  auto leaf = std::make_shared<detail::Node>("parameter", value);
  leaf->leaf_value = std::move(value);
  leaf->is_leaf = true;
  return detail::Node::join({}, std::move(leaf));
}

/// What depends on constants alone is a constant too, and needs no node.
Variable detail::add_node(std::string name, Tensor value, const std::vector<Variable>& inputs,
                          Backward backward) {
  after_forward(name, value, inputs);
  if (!is_recording() || std::ranges::none_of(inputs, &Variable::requires_grad)) return value;
  auto node = std::make_shared<Node>(std::move(name), value);
  node->backward = std::move(backward);
  node->inputs.reserve(inputs.size());
  for (const Variable& input : inputs)
    node->inputs.push_back(input.requires_grad() ? node_of(input) : nullptr);
  return Node::join(std::move(value), std::move(node));
}

Variable make_op(std::string name, Tensor value, const std::vector<Variable>& inputs, Backward backward) {
  auto on_contiguous = [run = std::move(backward)](const Tensor& dy, InputGrads& grads) {
    run(dy.contiguous(), grads);
  };
  return detail::add_node(std::move(name), std::move(value), inputs, std::move(on_contiguous));
}

const Tensor& Variable::value() const { return node_ && !value_.defined() ? node_->leaf_value : value_; }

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

Variable detail::Node::join(Tensor value, std::shared_ptr<Node> node) {
  Variable x(std::move(value));
  x.node_ = std::move(node);
  return x;
}

detail::Node::Node(std::string name, const Tensor& value)
    : op(std::move(name)), shape(value.shape()), dtype(value.dtype()), shown(kept_to_show(value)) {}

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
