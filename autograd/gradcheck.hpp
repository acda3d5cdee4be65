#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// Checks f's gradients against central differences, in float64. If they differ, it throws an Error that
/// names the input and the element. Random ops work too: each evaluation draws the same numbers.
void gradcheck(const std::function<Variable(const std::vector<Variable>&)>& f,
               const std::vector<Tensor>& inputs);

/// The same for a function with an argument for each input: `gradcheck(my_op, randn({3, 4}))`.
template <class F, std::same_as<Tensor>... Tensors>
void gradcheck(F f, const Tensors&... inputs) {
  const auto spread = [&]<std::size_t... i>(const std::vector<Variable>& x, std::index_sequence<i...>) {
    return f(x[i]...);
  };
  gradcheck(
      [&](const std::vector<Variable>& x) -> Variable {
        return spread(x, std::index_sequence_for<Tensors...>());
      },
      std::vector<Tensor>{inputs...});
}

}  // namespace milgrad
