#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {
namespace detail {

using ListFunction = std::function<Variable(const std::vector<Variable>&)>;

/// The float64 parameters that a function uses beside its inputs, and how to change their dtype.
struct CheckedParameters {
  NamedVariables all = {};
  std::function<void(DType)> convert = [](DType) {};
};

void check_gradients(const ListFunction& f, const std::vector<Tensor>& inputs, int order,
                     const CheckedParameters& parameters = {});

/// x -> f(x[0], x[1], ...)
template <class F, std::size_t... i>
ListFunction taking_a_list(F& f, std::index_sequence<i...>) {
  return [&f](const std::vector<Variable>& x) -> Variable { return f(x[i]...); };
}

template <class T>
concept HasParameters = requires(const T& module) {
  module.named_parameters();
};

}  // namespace detail

/// Checks f's gradients against central differences, in float64, for a dy of either sign. Then f must give
/// the same with strided and broadcast tensors, and in float32. An Error says which check failed, and where.
/// Random ops work too: each evaluation draws the same numbers.
void gradcheck(const detail::ListFunction& f, const std::vector<Tensor>& inputs);
/// `gradcheck`, and then the same checks of the second derivatives.
void gradgradcheck(const detail::ListFunction& f, const std::vector<Tensor>& inputs);

/// The same two for a function with an argument for each input: `gradcheck(my_op, randn({3, 4}))`.
template <class F, std::same_as<Tensor>... Tensors>
requires(!detail::HasParameters<F>) void gradcheck(F f, const Tensors&... inputs) {
  detail::check_gradients(detail::taking_a_list(f, std::index_sequence_for<Tensors...>()), {inputs...}, 1);
}
template <class F, std::same_as<Tensor>... Tensors>
requires(!detail::HasParameters<F>) void gradgradcheck(F f, const Tensors&... inputs) {
  detail::check_gradients(detail::taking_a_list(f, std::index_sequence_for<Tensors...>()), {inputs...}, 2);
}

}  // namespace milgrad
