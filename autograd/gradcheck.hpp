#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// Checks f's gradients against central differences, in float64. If they differ, it throws an Error that
/// names the input and the element. Random ops work too: each evaluation draws the same numbers.
void gradcheck(const std::function<Variable(const std::vector<Variable>&)>& f,
               const std::vector<Tensor>& inputs);

namespace detail {

/// `gradcheck`, also of the float64 parameters in `checked`, which f uses.
void check_gradients(const std::function<Variable(const std::vector<Variable>&)>& f,
                     const std::vector<Tensor>& inputs, NamedVariables checked);

/// f(x[0], x[1], ...)
template <class F, std::size_t... i>
auto call_with_each(F& f, const std::vector<Variable>& x, std::index_sequence<i...>) {
  return f(x[i]...);
}

template <class T>
concept HasParameters = requires(const T& module) {
  module.named_parameters();
};

}  // namespace detail

/// The same for a function with an argument for each input: `gradcheck(my_op, randn({3, 4}))`.
template <class F, std::same_as<Tensor>... Tensors>
requires(!detail::HasParameters<F>) void gradcheck(F f, const Tensors&... inputs) {
  gradcheck(
      [&](const std::vector<Variable>& x) -> Variable {
        return detail::call_with_each(f, x, std::index_sequence_for<Tensors...>());
      },
      std::vector<Tensor>{inputs...});
}

}  // namespace milgrad
