#include <milgrad/autograd/gradcheck.hpp>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/random.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad {

void gradcheck(const std::function<Variable(const std::vector<Variable>&)>& f,
               const std::vector<Tensor>& inputs) {
  constexpr double step = 1e-6, tolerance = 1e-5;
  std::vector<Variable> x;
  x.reserve(inputs.size());
  for (const Tensor& input : inputs) x.push_back(parameter(input.to(DType::float64).clone()));
  const detail::UseGenerator own_numbers(Random(1));
  const auto evaluate = [&] {
    manual_seed(1);
    return f(x);
  };

  // The outputs are summed with random weights. With equal ones, errors could cancel: softmax always sums
  // to 1.
  const Variable y = evaluate();
  require(y.value().dtype() == DType::float64, "gradcheck: the function turns float64 into float32");
  const Tensor weights = uniform(y.shape(), 0.5, 1.5, DType::float64);
  y.backward(weights);

  const NoGrad no_grad;
  for (std::size_t i = 0; i < x.size(); ++i) {
    Tensor value = x[i].value();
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
      const double analytic = x[i].grad().defined() ? x[i].grad().data<double>()[j] : 0;
      require(std::isfinite(numeric) && std::abs(analytic - numeric) <= tolerance * (1 + std::abs(numeric)),
              "gradcheck: input {}, element {} (value {:.6g}): backward gives {:.6g}, but central "
              "differences give {:.6g}",
              i, detail::unravel(j, value.shape()), original, analytic, numeric);
    }
  }
}

}  // namespace milgrad
