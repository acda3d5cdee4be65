#include <milgrad/autograd/ops/recompute.hpp>

#include <milgrad/tensor/random.hpp>

namespace milgrad {

Variable recompute(const std::function<Variable()>& f, const std::vector<Variable>& parameters) {
  const Random numbers = generator();
  const Tensor y = [&] {
    const NoGrad no_grad;
    return f().value();
  }();
  return make_op("recompute", y, parameters, [f, numbers](const Tensor& dy, InputGrads&) {
    const detail::UseGenerator same_numbers(numbers);
    f().backward(dy);  // adds straight to the parameters' gradients
  });
}

}  // namespace milgrad
