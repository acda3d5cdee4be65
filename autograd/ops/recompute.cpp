#include <milgrad/autograd/ops/recompute.hpp>

#include <milgrad/autograd/node.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad {

Variable recompute(const std::function<Variable()>& f, const std::vector<Variable>& inputs) {
  const Random numbers = generator();
  const Tensor y = [&] {
    const NoGrad no_grad;
    return f().value();
  }();
  return make_op("recompute", y, inputs, [f, numbers](const Tensor& dy, InputGrads& grads) {
    const detail::UseGenerator same_numbers(numbers);
    require(detail::is_recording(), "recompute: backward cannot run under NoGrad");
    grads.add_through(f(), dy);
  });
}

}  // namespace milgrad
