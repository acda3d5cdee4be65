#include <milgrad/autograd/gradcheck.hpp>

#include <milgrad/autograd/grad.hpp>
#include <milgrad/autograd/node.hpp>
#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/comparisons.hpp>
#include <milgrad/autograd/ops/rearrange.hpp>
#include <milgrad/autograd/ops/reductions.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad {
namespace {

using Tensors = std::vector<Tensor>;

/// The same numbers, with gaps between them, and with the axes in another order in memory.
Tensor strided(const Tensor& x) { return transpose(transpose(stack({x, 1 - x}), 0, -1).clone(), 0, -1)[0]; }

/// One slice of x, repeated along the longest axis by a stride of 0.
Tensor repeated(const Tensor& x) {
  const Index axis = std::ranges::max_element(x.shape()) - x.shape().begin();
  return x.rank() == 0 ? x : broadcast_to(slice(x, axis, 0, 1), x.shape());
}

Tensors applied(Tensor (*change)(const Tensor&), Tensors all) {
  for (Tensor& each : all) each = change(each);
  return all;
}

double largest_finite(const Tensor& x) { return max(where(abs(x) < HUGE_VAL, abs(x), 0)).item(); }

/// A function under test, in float64.
struct Checked {
  detail::ListFunction f;
  Tensors inputs;
  const detail::CheckedParameters& parameters;
  std::vector<std::string> names;  // of the inputs, and then of the parameters
  std::string title = "gradcheck";

  Variable evaluate(const Tensors& values, std::vector<Variable>& x) const {
    x.resize(values.size());
    std::ranges::transform(values, x.begin(), parameter);
    generator() = Random(1);
    return f(x);
  }

  Variable output(const Tensors& values) const {
    std::vector<Variable> x;
    return evaluate(values, x);
  }

  /// The gradients for `names`, and last the output. The pass is its own, so no `.grad()` changes.
  Tensors results(const Tensors& values, const Tensor& dy) const {
    const detail::Time start = detail::tick();
    std::vector<Variable> x;
    const Variable y = evaluate(values, x);
    require(y.requires_grad(), "{}: the output depends on no input, or was computed under NoGrad", title);
    detail::BackwardPass pass;
    pass.gradient_of(detail::node_of(y)) = dy.to(y.dtype());
    pass.run(start);
    for (const auto& named : parameters.all) x.push_back(named.second);
    Tensors all;
    for (const Variable& each : x) {
      const Tensor gradient = pass.gradient_of(detail::node_of(each));
      all.push_back(gradient.defined() ? gradient : Tensor::zeros(each.shape(), each.dtype()));
    }
    all.push_back(y.value().clone());
    return all;
  }

  /// (f(x + step) - f(x - step)) / 2 step, as element j of x moves.
  Tensor difference(Tensor x, Index j, double step) const {
    const double original = x.data<double>()[j];
    const auto output_at = [&](double shifted) {
      x.mutable_data<double>()[j] = shifted;
      Tensor y = output(inputs).value().clone();
      x.mutable_data<double>()[j] = original;
      return y;
    };
    return (output_at(original + step) - output_at(original - step)) / (2 * step);
  }

  void against_differences(const Tensor& positive, const Tensor& mixed) const {
    const std::array<Tensors, 2> analytic = {results(inputs, positive), results(inputs, mixed)};
    const double rounding = 1e-8 * sum(abs(analytic[0].back())).item();  // of the outputs, over the step
    for (std::size_t i = 0; i < names.size(); ++i) {
      const Tensor x = i < inputs.size() ? inputs[i] : parameters.all[i - inputs.size()].second.value();
      for (Index j = 0; j < x.count(); ++j) {
        const Tensor slopes = difference(x, j, 1e-6);
        for (const bool signs : {false, true}) {
          const Tensor& dy = signs ? mixed : positive;
          const Shape position = unravel(j, x.shape());
          const double given = analytic[signs][i].at(position), numeric = sum(slopes * dy).item();
          const double error = std::abs(given - numeric);
          // A small error counts too if it is a real part of the slope, and other steps find the same slope.
          const auto confirms = [&](double step) {
            const double other = sum(difference(x, j, step) * dy).item();
            return std::abs(other - numeric) < error / 10 && (other != 0 || error > 1e-9);
          };
          const bool large = !std::isfinite(error) || error > 1e-5 * (1 + std::abs(numeric));
          const bool small =
              !large && error > 1e-4 * std::abs(numeric) + rounding && confirms(7e-6) && confirms(1e-4);
          require(!large && !small,
                  "{}: {}, element {} (value {:.6g}): {}{}backward gives {:.6g}, but central differences "
                  "give {:.6g}",
                  title, names[i], position, x.at(position), signs ? "where dy has negative elements, " : "",
                  small ? "the slope is small: " : "", given, numeric);
        }
      }
    }
  }

  /// Requires what was `expected` for other tensors, which hold the same numbers. It is no fault if the
  /// forward pass refuses them with an Error: f may have float64 constants, say.
  void same_for(std::string_view what, const Tensors& values, const Tensor& dy, const Tensors& expected,
                double tolerance = 1e-8) const {
    if (refuses(values)) return;
    Tensors got;
    try {
      got = results(values, dy);
    } catch (const Error& error) {
      fail("{}: with {}: {}", title, what, error.what());
    }
    const auto both_nan = [](auto a, auto b) { return std::isnan(a) && std::isnan(b); };
    double overall = 1;
    for (const Tensor& each : expected) overall = std::max(overall, largest_finite(each));
    for (Index i = std::ssize(names); i >= 0; --i) {
      const Tensor &a = got[i], b = expected[i].to(a.dtype());
      const Tensor gap = where((a == b) + zip(a, b, both_nan), 0, abs(a - b));
      require(max(gap).item() <= tolerance * (largest_finite(b) + overall / 100),
              "{}: with {}, {} is off by {:.3g} from what contiguous float64 tensors give", title, what,
              i == std::ssize(names) ? "the output" : "the gradient of " + names[i], max(gap).item());
    }
  }

  bool refuses(const Tensors& values) const try {
    output(values);
    return false;
  } catch (const Error&) {
    return true;
  }

  /// Returns the dy of its checks.
  Tensor check() const {
    const Tensor y = output(inputs).value();
    require(y.dtype() == DType::float64, "{}: the function turns float64 into float32", title);
    // The outputs are summed with random weights. Equal ones could hide errors: softmax always sums to 1.
    const Tensor positive = uniform(y.shape(), 0.5, 1.5, DType::float64);
    const Tensor dy = positive * where(positive <= positive.to_vector()[0], -1, 1);
    against_differences(positive, dy);

    const Tensors expected = results(inputs, dy), broadcast = applied(repeated, inputs);
    const Tensors copies = applied([](const Tensor& x) { return x.clone(); }, broadcast);
    same_for("strided inputs", applied(strided, inputs), dy, expected);
    if (!refuses(copies)) same_for("broadcast inputs", broadcast, dy, results(copies, dy));
    same_for("a strided dy", inputs, strided(dy), expected);
    same_for("a broadcast dy", inputs, repeated(dy), results(inputs, repeated(dy).clone()));
    parameters.convert(DType::float32);
    same_for("float32", applied([](const Tensor& x) { return x.to(DType::float32); }, inputs), dy, expected,
             2e-3);
    parameters.convert(DType::float64);
    return dy;
  }
};

}  // namespace

void gradcheck(const detail::ListFunction& f, const std::vector<Tensor>& inputs) {
  detail::check_gradients(f, inputs, 1);
}

void gradgradcheck(const detail::ListFunction& f, const std::vector<Tensor>& inputs) {
  detail::check_gradients(f, inputs, 2);
}

void detail::check_gradients(const ListFunction& f, const std::vector<Tensor>& inputs, int order,
                             const CheckedParameters& parameters) {
  const UseGenerator own_numbers(Random(1));
  Checked first{
      f, applied([](const Tensor& x) { return x.to(DType::float64).clone(); }, inputs), parameters, {}};
  for (std::size_t i = 0; i < inputs.size(); ++i) first.names.push_back(fmt::format("input {}", i));
  for (const auto& named : parameters.all) first.names.push_back(named.first);
  const Tensor dy = first.check();
  if (order == 1) return;

  // The gradients, side by side, are a function of the inputs and of dy. It is checked like any other.
  Checked second = first;
  second.title = "gradcheck of the second derivative";
  second.inputs.push_back(dy);
  second.names.insert(second.names.begin() + std::ssize(inputs), "dy");
  second.f = [&](const std::vector<Variable>& x_and_dy) {
    std::vector<Variable> x(x_and_dy.begin(), x_and_dy.end() - 1);
    const Variable total = sum(f(x) * x_and_dy.back());
    for (const auto& named : parameters.all) x.push_back(named.second);
    std::vector<Variable> gradients = grad(total, x);
    for (Variable& each : gradients) each = reshape(each, {-1});
    return concat(gradients);
  };
  Tensors by_backward =
      applied([](const Tensor& x) { return reshape(x, {-1}); }, first.results(first.inputs, dy));
  by_backward.pop_back();
  const Tensor expected = concat(by_backward),
               gap = max(abs(second.output(second.inputs).value() - expected));
  require(gap.item() <= 1e-8 * (0.01 + largest_finite(expected)),
          "gradcheck: grad and backward differ by {:.3g}", gap.item());
  second.check();
}

}  // namespace milgrad
