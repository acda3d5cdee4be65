#include <milgrad/autograd/ops/recompute.hpp>

#include <set>

#include <milgrad/autograd/node.hpp>
#include <milgrad/autograd/ops/comparisons.hpp>
#include <milgrad/tensor/random.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad {
namespace {

/// A run of f, for as long as it lasts. The first notes each mode that it is told, and the second reads them.
struct RunOfF {
  bool mode(bool now) {
    if (is_second && next < modes.size()) return modes[next++];
    if (!is_second) modes.push_back(now = outer != nullptr ? outer->mode(now) : now);
    return now;
  }

  static inline thread_local RunOfF* current = nullptr;
  std::vector<bool>& modes;
  bool is_second;
  std::size_t next = 0;
  RunOfF* outer = current;
  detail::ScopedValue<RunOfF*> as_current{current, this};
};

/// Adds to `inputs` the values from before `start` that y was computed from, unless it has them.
void add_sources(const Variable& y, detail::Time start, std::vector<Variable>& inputs) {
  std::set<const detail::Node*> seen = {nullptr};
  for (const Variable& input : inputs) seen.insert(detail::node_of(input).get());
  for (std::vector next = {detail::node_of(y)}; !next.empty();) {
    const std::shared_ptr<detail::Node> node = std::move(next.back());
    next.pop_back();
    if (!seen.insert(node.get()).second) continue;
    if (node->time < start) {
      inputs.push_back(detail::Node::join({}, node));
    } else {
      next.insert(next.end(), node->inputs.begin(), node->inputs.end());
    }
  }
}

/// But for rounding, which may depend on the threads.
bool is_same_result(const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape() || a.dtype() != b.dtype()) return false;
  const auto finite = [](auto v) { return std::isfinite(v) ? v : 0; };
  const Tensor expected = map(b, finite);
  return allclose(map(a, finite), expected, 0, 1e-4 * max(abs(expected)).item());
}

}  // namespace

bool is_recomputing() {
  const RunOfF* run = RunOfF::current;
  while (run != nullptr && !run->is_second) run = run->outer;
  return run != nullptr;
}

bool detail::as_in_first_run(bool mode) {
  return RunOfF::current != nullptr ? RunOfF::current->mode(mode) : mode;
}

/// The first run leaves a graph too, just long enough to see what it leads back to.
Variable recompute(const std::function<Variable()>& f, std::vector<Variable> inputs) {
  const Random numbers = generator();
  const auto modes = std::make_shared<std::vector<bool>>();
  const Tensor y = [&] {
    const detail::Time start = detail::tick();
    RunOfF first{*modes, false};
    const Variable output = f();
    add_sources(output, start, inputs);
    return output.value();
  }();
  return record_op("recompute", y, inputs, [f, y, numbers, modes](const auto& dy, auto& grads) {
    require(detail::is_recording(), "recompute: backward cannot run under NoGrad");
    const UseGenerator same_numbers(numbers);
    RunOfF second{*modes, true};
    const Variable again = f();
    require(is_same_result(again.value(), y),
            "recompute: the second run gives another result than the first; capture by value whatever "
            "changes in between, such as the variables of a loop");
    grads.add_through(again, dy);
  });
}

}  // namespace milgrad
