#include <milgrad/autograd/gradcheck.hpp>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/random.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad {

void gradcheck(const std::function<Variable(const std::vector<Variable>&)>& f,
               const std::vector<Tensor>& inputs) {
  detail::check_gradients(f, inputs, {});
}

void detail::check_gradients(const std::function<Variable(const std::vector<Variable>&)>& f,
                             const std::vector<Tensor>& inputs, NamedVariables checked) {
  constexpr double step = 1e-6, tolerance = 1e-5;
  std::vector<Variable> arguments;
  for (const Tensor& input : inputs) {
    arguments.push_back(parameter(input.to(DType::float64).clone()));
    checked.emplace_back(fmt::format("input {}", arguments.size() - 1), arguments.back());
  }
  const UseGenerator own_numbers(Random(1));
  const auto evaluate = [&] {
    manual_seed(1);
    return f(arguments);
  };

  // The outputs are summed with random weights. Equal ones could hide errors: softmax always sums to 1.
  const Variable y = evaluate();
  require(y.value().dtype() == DType::float64, "gradcheck: the function turns float64 into float32");
  const Tensor weights = uniform(y.shape(), 0.5, 1.5, DType::float64);
  y.backward(weights);

  const NoGrad no_grad;
  for (const auto& [name, x] : checked) {
    Tensor value = x.value();
    for (Index j = 0; j < value.count(); ++j) {
      const double original = value.data<double>()[j];
      const auto output_at = [&](double shifted) {
        value.mutable_data<double>()[j] = shifted;
        Tensor output = evaluate().value().clone();
        value.mutable_data<double>()[j] = original;
        return output;
      };
      const double numeric =
          sum((output_at(original + step) - output_at(original - step)) * weights).item() / (2 * step);
      const double analytic = x.grad().defined() ? x.grad().data<double>()[j] : 0;
      require(std::isfinite(numeric) && std::abs(analytic - numeric) <= tolerance * (1 + std::abs(numeric)),
              "gradcheck: {}, element {} (value {:.6g}): backward gives {:.6g}, but central "
              "differences give {:.6g}",
              name, unravel(j, value.shape()), original, analytic, numeric);
    }
  }
}

}  // namespace milgrad
