// `grad` is the algorithm of backward.cpp with Variables for gradients. So its arithmetic is recorded like
// any other, and the gradient that it returns has a graph of its own.
#include <milgrad/autograd/grad.hpp>

#include <milgrad/autograd/inspect.hpp>
#include <milgrad/autograd/node.hpp>
#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/rearrange.hpp>
#include <milgrad/autograd/ops/reductions.hpp>

namespace milgrad {

class detail::RecordedPass {
 public:
  /// The gradients that are asked for, by their nodes' time of birth. Each starts at 0.
  std::map<Time, Variable> asked;

  bool wants(const std::shared_ptr<Node>& node) {
    return node && (asked.contains(node->time) || must_run(*node));
  }

  void send(const std::shared_ptr<Node>& node, const Variable& part) {
    if (!wants(node)) return;
    const auto [entry, is_first] = waiting_.try_emplace(node->time, node, part);
    if (!is_first) entry->second.second = entry->second.second + part;
  }

  void run() {
    while (!waiting_.empty()) {
      const auto [node, dy] = std::move(waiting_.extract(std::prev(waiting_.end())).mapped());
      if (asked.contains(node->time)) asked[node->time] = dy;
      if (must_run(*node)) run_op(node, dy);
    }
  }

 private:
  void run_op(const std::shared_ptr<Node>& node, const Variable& dy) {
    require(bool(node->backward), "grad: backward has freed the graph at op '{}'; call grad before it",
            node->op);
    const ReadAsOf saved_tensors(node->time, node->op);
    RecordedGrads recorded(node, *this, dy);
    BackwardPass unrecorded;
    InputGrads grads(*node, unrecorded);
    grads.recorded = &recorded;
    node->backward(dy.value(), grads);

    // An op from `make_op` has sent plain Tensors. They are no constants, so each gets a node that says so.
    const auto refuse = [op = node->op](const Tensor&, InputGrads&) {
      fail("'{}' has no second derivative, since it calls make_op; write it with record_op", op);
    };
    unrecorded.ops.merge(unrecorded.leaves);
    for (const auto& [time, sent] : unrecorded.ops)
      send(sent.node,
           add_node("gradient of " + node->op, sent.gradient, {dy, Node::join(dy.value(), node)}, refuse));
  }

  /// Whether a gradient that is asked for lies behind this node. To skip the other nodes saves, for example,
  /// the gradients of all weights. A freed op has forgotten what lay behind it, so it must run, and fail.
  bool must_run(const Node& root) {
    const auto is_decided = [&](const Node& node) {
      return node.time <= asked.begin()->first || runs_.contains(node.time);
    };
    std::map<Time, const Node*> undecided;
    for (std::vector next = {&root}; !next.empty();) {
      const Node* node = next.back();
      next.pop_back();
      if (node == nullptr || is_decided(*node) || !undecided.emplace(node->time, node).second) continue;
      for (const auto& input : node->inputs) next.push_back(input.get());
    }
    for (const auto& [time, node] : undecided) {  // the oldest first, so that a node's inputs are decided
      const bool is_freed = !node->is_leaf && !node->backward;
      runs_[time] =
          is_freed || std::ranges::any_of(node->inputs, [&](const auto& input) { return wants(input); });
    }
    return runs_[root.time];
  }

  std::map<Time, std::pair<std::shared_ptr<Node>, Variable>> waiting_;
  std::map<Time, bool> runs_;
};

bool RecordedGrads::wants(std::size_t i) const { return pass_.wants(node_->input(i)); }

void RecordedGrads::add(std::size_t i, const Variable& gradient) {
  if (!wants(i)) return;
  detail::check_gradient(*node_, i, gradient.value());
  pass_.send(node_->inputs[i], gradient);
}

void RecordedGrads::add_through(const Variable& y, const Variable& gradient) {
  pass_.send(detail::node_of(y), gradient);
}

Variable RecordedGrads::input(std::size_t i, const Tensor& saved) const {
  return detail::Node::join(saved, node_->input(i));
}

Variable RecordedGrads::output(const Tensor& saved) const { return detail::Node::join(saved, node_); }

std::vector<Variable> grad(const Variable& y, const std::vector<Variable>& xs) {
  require(y.value().count() == 1, "grad: shape {} is not a single number; sum it, or call jacobian",
          y.shape());
  require(y.requires_grad() || detail::is_recording(),
          "grad: y has no graph, since it was computed under NoGrad");
  detail::RecordedPass pass;
  for (const Variable& x : xs) {
    require(x.requires_grad(),
            "grad: x is a constant, or frozen; make it with parameter() before you compute y");
    pass.asked[detail::node_of(x)->time] = Tensor::zeros(x.shape(), x.dtype());
  }
  if (!xs.empty()) pass.send(detail::node_of(y), Tensor::ones(y.shape(), y.dtype()));
  pass.run();
  std::vector<Variable> gradients = xs;
  for (Variable& each : gradients) each = pass.asked[detail::node_of(each)->time];
  return gradients;
}

Variable grad(const Variable& y, const Variable& x) { return grad(y, std::vector{x})[0]; }

/// The gradient of u . f(x) is J' u, which is linear in u. So the gradient of v . J' u, to u, is J v.
Tensor jvp(const std::function<Variable(const Variable&)>& f, const Tensor& x, const Tensor& v) {
  require(v.shape() == x.shape(), "jvp: v is {}, but x is {}", v.shape(), x.shape());
  const Variable at = parameter(x), y = f(at), u = parameter(Tensor::zeros(y.shape(), y.dtype()));
  return grad(sum(v * grad(sum(u * y), at)), u).value().contiguous();
}

/// H v is the gradient of v . (the gradient of f).
Tensor hvp(const std::function<Variable(const Variable&)>& f, const Tensor& x, const Tensor& v) {
  require(v.shape() == x.shape(), "hvp: v is {}, but x is {}", v.shape(), x.shape());
  const Variable at = parameter(x);
  return grad(sum(v * grad(f(at), at)), at).value().contiguous();
}

Tensor jacobian(const std::function<Variable(const Variable&)>& f, const Tensor& x) {
  const Variable at = parameter(x), y = f(at), flat = reshape(y, {-1});
  std::vector<Tensor> rows(flat.size(0));
  for (Index i = 0; i < flat.size(0); ++i) rows[i] = grad(flat[i], at).value();
  Shape shape = y.shape();
  for (const Index size : x.shape()) shape.push_back(size);
  return reshape(stack(rows), shape);
}

Tensor hessian(const std::function<Variable(const Variable&)>& f, const Tensor& x) {
  return jacobian([&](const Variable& at) { return grad(f(at), at); }, x);
}

}  // namespace milgrad
