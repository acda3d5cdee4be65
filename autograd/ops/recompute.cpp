#include <milgrad/autograd/ops/recompute.hpp>

#include <milgrad/autograd/node.hpp>
#include <milgrad/tensor/random.hpp>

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

}  // namespace

bool is_recomputing() {
  const RunOfF* run = RunOfF::current;
  while (run != nullptr && !run->is_second) run = run->outer;
  return run != nullptr;
}

bool detail::as_in_first_run(bool mode) {
  return RunOfF::current != nullptr ? RunOfF::current->mode(mode) : mode;
}

Variable recompute(const std::function<Variable()>& f, const std::vector<Variable>& inputs) {
  const Random numbers = generator();
  const auto modes = std::make_shared<std::vector<bool>>();
  const Tensor y = [&] {
    const NoGrad no_grad;
    RunOfF first{*modes, false};
    return f().value();
  }();
  return record_op("recompute", y, inputs, [f, numbers, modes](const auto& dy, auto& grads) {
    require(detail::is_recording(), "recompute: backward cannot run under NoGrad");
    const UseGenerator same_numbers(numbers);
    RunOfF second{*modes, true};
    grads.add_through(f(), dy);
  });
}

}  // namespace milgrad
