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
  const Time began = tick();

  bool wants(const std::shared_ptr<Node>& node) {
    return node && (asked.contains(node->time) || must_run(*node));
  }

  void send(const std::shared_ptr<Node>& node, const Variable& part) {
    if (!wants(node)) return;
    const ScopedValue as_it_was(has_read_saved(), has_read_saved());  // the sum so far is no saved tensor
    const auto [entry, is_first] = waiting_.try_emplace(node->time, node, part);
    if (!is_first) entry->second.second = entry->second.second + part;
  }

  void run() {
    while (!waiting_.empty()) {
      const auto [node, dy] = std::move(waiting_.extract(std::prev(waiting_.end())).mapped());
      if (asked.contains(node->time)) asked[node->time] = dy;
      if (!must_run(*node)) continue;
      // A node from `add_through` may be younger than its dy, which must not pass for a saved tensor.
      run_op(node, node->time > began ? Node::join(dy.value().clone(), node_of(dy)) : dy);
    }
  }

 private:
  void run_op(const std::shared_ptr<Node>& node, const Variable& dy) {
    require(bool(node->backward), "grad: backward has freed the graph at op '{}'; call grad before it",
            node->op);
    const ReadAsOf saved_tensors(node->time, node->op, began);
    const ScopedValue none_yet(has_read_saved(), false);
    RecordedGrads recorded(node, *this, dy);
    BackwardPass unrecorded;
    InputGrads grads(*node, unrecorded);
    grads.recorded = &recorded;
    node->backward(dy.value(), grads);

    // A derivative for Tensors alone has sent Tensors. Each gets a node that says that it is no constant.
    const auto refuse = [op = node->op](const Tensor&, InputGrads&) {
      fail(
          "'{}' has no second derivative, since its derivative takes only Tensors; give record_op one with "
          "`auto` parameters",
          op);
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
  if (!detail::has_read_saved()) return pass_.send(node_->inputs[i], gradient);

  // The gradient is right, but how it depends on the op's inputs is not known.
  const auto refuse = [op = node_->op](const auto& slope, auto& grads) {
    require(!grads.wants(1),
            "'{}' has no second derivative, since its derivative uses a saved tensor as it is; say what that "
            "is, with grads.input(i, saved), grads.output(saved) or, for a mask, grads.constant(saved)",
            op);
    grads.add(0, slope);
  };
  const Variable output_of_op = detail::Node::join({}, node_);
  pass_.send(node_->inputs[i],
             record_op("gradient of " + node_->op, gradient.value(), {gradient, output_of_op}, refuse));
}

void RecordedGrads::add_through(const Variable& y, const Variable& gradient) {
  pass_.send(detail::node_of(y), gradient);
}

/// A copy. So whatever still reads the original has not said what it is.
Tensor RecordedGrads::constant(const Tensor& saved) const {
  const detail::ScopedValue as_it_was(detail::has_read_saved(), detail::has_read_saved());
  return saved.defined() ? saved.clone() : saved;
}

Variable RecordedGrads::input(std::size_t i, const Tensor& saved) const {
  return detail::Node::join(constant(saved), node_->input(i));
}

Variable RecordedGrads::output(const Tensor& saved) const {
  return detail::Node::join(constant(saved), node_);
}

std::vector<Variable> grad(const Variable& y, const std::vector<Variable>& xs) {
  require(y.value().count() == 1, "grad: shape {} is not a single number; sum it, or call jacobian",
          y.shape());
  require(y.requires_grad(), "grad: y has no graph: it was computed under NoGrad, or from Tensors alone");
  detail::RecordedPass pass;
  for (const Variable& x : xs) {
    require(x.requires_grad(),
            "grad: x is a constant, or frozen; make it with parameter() before you compute y");
    pass.asked[detail::node_of(x)->time] = Tensor::zeros(x.shape(), x.dtype());
  }
  if (!xs.empty()) pass.send(detail::node_of(y), Tensor::ones(y.shape(), y.dtype()));
  pass.run();
  std::vector<Variable> gradients = xs;
  for (Variable& each : gradients) {
    const Variable found = pass.asked[detail::node_of(each)->time];
    // A gradient that is constant still gets a graph, so that its own gradient is 0 and no Error.
    const auto sends_nothing = [](const auto&, auto&) {};
    each =
        found.requires_grad() ? found : record_op("constant gradient", found.value(), {each}, sends_nothing);
  }
  return gradients;
}

Variable grad(const Variable& y, const Variable& x) { return grad(y, std::vector{x})[0]; }

/// The gradient of u . f(x) is J' u, which is linear in u. So the gradient of v . J' u, to u, is J v.
Tensor jvp(const std::function<Variable(const Variable&)>& f, const Tensor& x, const Tensor& v) {
  require(v.shape() == x.shape(), "jvp: v is {}, but x is {}", v.shape(), x.shape());
  const Variable at = parameter(x), y = f(at), u = parameter(Tensor::zeros(y.shape(), y.dtype()));
  require(y.requires_grad(), "jvp: f(x) has no graph: it was computed under NoGrad, or from Tensors alone");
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
