// Reverse mode. A node's gradient is complete once all its users have run, and they are all younger than it.
// So the whole algorithm is: run the youngest node that has a gradient waiting, until none is left.
#include <milgrad/autograd/inspect.hpp>
#include <milgrad/autograd/node.hpp>
#include <milgrad/tensor/elementwise.hpp>

namespace milgrad {
namespace {

/// Whether x may be written to: nobody else sees its memory, and no two of its elements share a place.
bool is_own(const Tensor& x) { return x.is_sole_owner() && x.is_contiguous(); }

/// total += part, in place where it can be. The first part is taken over without a copy.
void accumulate(Tensor& total, Tensor part) {
  if (!total.defined()) {
    total = std::move(part);
  } else if (is_own(total)) {
    total += part;
  } else {
    total = total + part;
  }
}

}  // namespace

void detail::BackwardPass::start_at(const Variable& y, const Tensor& dy) {
  require(y.requires_grad(), "backward: the value depends on no parameter, or was computed under NoGrad");
  require(dy.shape() == y.shape() && dy.dtype() == y.dtype(),
          "backward: the gradient is {} {}, but the value is {} {}", name_of(dy.dtype()), dy.shape(),
          name_of(y.dtype()), y.shape());
  gradient_of(node_of(y)) = dy.clone();
}

Tensor& detail::BackwardPass::gradient_of(const std::shared_ptr<Node>& node) {
  Waiting& entry = (node->is_leaf ? leaves : ops)[node->time];
  entry.node = node;
  return entry.gradient;
}

void detail::BackwardPass::run(Time start) {
  while (!ops.empty() && ops.rbegin()->first > start) {
    const Waiting youngest = std::move(ops.extract(std::prev(ops.end())).mapped());
    Node& node = *youngest.node;
    require(bool(node.backward),
            "backward: op '{}' has run already, and its graph is freed; run forward again", node.op);
    if (node.retains_grad) node.grad = youngest.gradient.clone();
    const ReadAsOf saved_tensors(node.time, node.op, began);
    InputGrads grads(node, *this);
    node.backward(youngest.gradient, grads);
    node.backward = nullptr;
    node.inputs.clear();
    after_backward(node.op);
  }
}

void detail::BackwardPass::add_to_parameters() {
  const ReadAsOf unchecked(0, "");  // they are meant to change, also if this pass runs inside another
  for (auto& [time, leaf] : leaves) {
    if (leaf.node->is_frozen) continue;  // since the forward pass
    accumulate(leaf.node->grad, is_own(leaf.gradient) ? std::move(leaf.gradient) : leaf.gradient.clone());
  }
}

void Variable::backward() const {
  require(value().count() == 1, "backward: shape {} is not a single number; sum it, or pass its gradient",
          shape());
  backward(Tensor::ones(shape(), dtype()));
}

void Variable::backward(const Tensor& dy) const {
  detail::BackwardPass pass;
  pass.start_at(*this, dy);
  pass.run();
  pass.add_to_parameters();
}

bool InputGrads::wants(std::size_t i) const { return node_.input(i) != nullptr; }

void InputGrads::add(std::size_t i, Tensor gradient) {
  if (!wants(i)) return;
  detail::check_gradient(node_, i, gradient);
  if (gradient.version() <= pass_.began) gradient = gradient.clone();  // older ops may not read a saved one
  accumulate(pass_.gradient_of(node_.inputs[i]), std::move(gradient));
}

Tensor InputGrads::total(std::size_t i) {
  require(wants(i), "{}: input {} has no gradient to add to", node_.op, i);
  const std::shared_ptr<detail::Node>& input = node_.inputs[i];
  Tensor& so_far = pass_.gradient_of(input);
  if (!is_own(so_far)) so_far = so_far.defined() ? so_far.clone() : Tensor::zeros(input->shape, input->dtype);
  return so_far;
}

/// The new nodes are the youngest of all, so they run next.
void InputGrads::add_through(const Variable& y, Tensor gradient) {
  if (y.requires_grad()) accumulate(pass_.gradient_of(detail::node_of(y)), std::move(gradient));
}

}  // namespace milgrad
