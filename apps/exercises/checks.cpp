#include <milgrad/apps/exercises/checks.hpp>

namespace course {
namespace {

struct Case {
  std::string name, hint;
  std::function<void()> run;
};

int run_cases(const std::vector<Case>& cases) {
  for (const Case& each : cases) {
    try {
      each.run();
      fmt::print("ok      {}\n", each.name);
    } catch (const std::exception& error) {
      fmt::print("FAILED  {}\n  why:  {}\n  hint: {}\n", each.name, error.what(), each.hint);
      return 1;
    }
  }
  fmt::print("Solved.\n");
  return 0;
}

void expect(const Tensor& yours, const Tensor& right) {
  require(yours.defined(), "your result is an undefined tensor");
  require(yours.shape() == right.shape(), "your result's shape is {}, but should be {}", yours.shape(),
          right.shape());
  const Tensor close = abs(yours.to(right.dtype()) - right) <= 1e-5 * (1 + abs(right));
  require(min(close).item() == 1, "yours gives\n{}\n  but it should give\n{}", yours, right);
}

Tensor list(const std::vector<double>& values) { return Tensor::from({std::ssize(values)}, values); }

/// 1, 2, 3, ...
Tensor counting(const Shape& shape) { return reshape(cumsum(Tensor::ones({shape.count()}), 0), shape); }

}  // namespace

int check_softplus(Variable (*yours)(const Variable&)) {
  const auto gradient = [=](const std::vector<double>& at, double dy) {
    const Variable x = parameter(list(at));
    yours(x).backward(Tensor::full(x.shape(), dy));
    return x.grad();
  };
  return run_cases({
      {"the slope at 0 and at log 3", "d log(u) = du / u, with u = 1 + exp(x)",
       [&] {
         expect(gradient({0, std::log(3)}, 1), list({0.5, 0.75}));
       }},
      {"the chain rule: dy = 4 at x = 0", "the input's gradient is the slope times dy",
       [&] { expect(gradient({0}, 4), list({2})); }},
      {"x = -1000 and 1000",
       "exp(1000) is infinite, and inf / inf is NaN; milgrad has this slope as a function",
       [&] {
         expect(gradient({-1000, 1000}, 1), list({0, 1}));
       }},
      {"gradcheck", "it runs in float64: make no tensor of a fixed dtype",
       [&] {
         gradcheck(yours, randn({3, 4}));
       }},
  });
}

int check_backward(std::vector<double> (*yours)(const std::vector<Step>&)) {
  const auto gives = [=](const std::vector<Step>& tape, const std::vector<double>& right) {
    return [=] { expect(list(yours(tape)), list(right)); };
  };
  const auto from = [](const std::vector<Step::Input>& inputs) { return Step{inputs}; };
  return run_cases({
      {"b = 3 a", "an input gets its slope times the step's own gradient",
       gives({{}, from({{0, 3}})}, {3, 1})},
      {"b = 3 a, c = 5 b", "go from the last step to the first, so that b is ready before it is used",
       gives({{}, from({{0, 3}}), from({{1, 5}})}, {15, 5, 1})},
      {"b = a + a, c = b + b", "a number that is used twice gets two parts: add them",
       gives({{}, from({{0, 1}, {0, 1}}), from({{1, 1}, {1, 1}})}, {4, 2, 1})},
      {"b = 2 a, c = 7 a, d = 3 b + a", "c leads nowhere, so its gradient is 0",
       gives({{}, from({{0, 2}}), from({{0, 7}}), from({{1, 3}, {0, 1}})}, {7, 3, 0, 1})},
  });
}

int check_unbroadcast(Tensor (*yours)(const Tensor&, const Shape&)) {
  const auto between = [=](const Shape& wide, const Shape& narrow, const std::string& hint) {
    return Case{fmt::format("1, 2, 3, ... from {} to {}", wide, narrow), hint,
                [=] { expect(yours(counting(wide), narrow), sum_to(counting(wide), narrow)); }};
  };
  return run_cases({
      between({2, 3}, {2, 1}, "sum over an axis that had size 1, and keep it: sum(x, axis, true)"),
      between({2, 3}, {2, 3}, "nothing was repeated"),
      between({2, 3}, {3}, "an axis in front that the input lacks is summed away: sum(x, 0)"),
      between({2, 2, 2, 3}, {2, 1}, "drop the axes in front first; then the others line up"),
      between({2, 3}, {}, "a single number was used everywhere"),
  });
}

int check_element(float (*yours)(const Tensor&, Index)) {
  const auto in = [=](const std::string& name, const Tensor& x, const std::string& hint) {
    return Case{fmt::format("{}: shape {}, strides {}", name, x.shape(), x.strides()), hint, [=] {
                  std::vector<double> found(x.count());
                  for (Index i = 0; i < x.count(); ++i) found[i] = yours(x, i);
                  expect(Tensor::from(x.shape(), found), x);
                }};
  };
  return run_cases({
      in("a fresh tensor", counting({2, 3}), "here the n-th element is the n-th in memory"),
      in("a transpose", transpose(counting({2, 3})),
         "the last axis's position is n % its size; n / its size is left for the others"),
      in("a slice", slice(counting({3, 4}), 1, 1, 3), "data() already points to the view's first element"),
      in("a broadcast", broadcast_to(counting({2, 1, 2}), {2, 3, 2}), "a stride of 0 needs no special case"),
  });
}

int check_unfold(Tensor (*yours)(const Tensor&, Index)) {
  const auto convolves = [=](Index height, Index width, Index k) {
    const Tensor image = counting({1, 1, height, width}), filter = counting({1, 1, k, k});
    expect(matmul(reshape(filter, {1, -1}), yours(reshape(image, {height, width}), k)),
           reshape(conv2d(image, filter, Tensor::zeros({1})), {1, -1}));
  };
  return run_cases({
      {"the chapter's 3 x 3 image",
       "row (i, j) is the image without its first i rows and j columns, cut to the output's size",
       [&] {
         expect(yours(counting({3, 3}), 2),
                Tensor::from({4, 4}, {1, 2, 4, 5, 2, 3, 5, 6, 4, 5, 7, 8, 5, 6, 8, 9}));
       }},
      {"a 3 x 3 filter on 4 x 6, against conv2d", "the output is (height - k + 1) x (width - k + 1)",
       [&] { convolves(4, 6, 3); }},
      {"a filter as large as the image", "there is one patch, so one column", [&] { convolves(2, 2, 2); }},
  });
}

int check_pooling(const Pooling& yours) {
  const double log_3 = std::log(3);
  const Tensor h = Tensor::from({3, 2}, {2, 2, log_3, 0, 5, 7});
  const Tensor first = slice(h, 0, 0, 2), z = Tensor::from({1, 2}, {0.5 + 0.75 * log_3, 0.5});
  return run_cases({
      {"the weights of a bag with scores 0 and log 3", "a softmax over the instances, not over the features",
       [&] {
         expect(yours(first).weights(), list({0.25, 0.75}));
       }},
      {"that bag's embedding", "z = the sum of a_k h_k", [&] { expect(yours(first).embedding.value(), z); }},
      {"two bags at once", "each bag has a softmax and a sum of its own: use the segment_ ops",
       [&] {
         expect(yours.forward(h, Segments({2, 1})).embedding.value(), concat({z, slice(h, 0, 2, 3)}));
       }},
      {"gradients reach h and the query", ".value() leaves the graph: use it only for the shares",
       [&] { gradcheck(yours, h); }},
  });
}

int check_rmsprop(const std::function<std::unique_ptr<Optimizer>(const std::vector<Variable>&)>& make) {
  const Variable w = parameter(list({1, 1, 1}));
  const auto optimizer = make({w});
  const auto step = [&](const std::vector<double>& g) {
    optimizer->zero_grad();
    w.backward(list(g));
    optimizer->step();
    return w.value();
  };
  return run_cases({
      {"a first step from [1, 1, 1], with g = [2, -50, 0]",
       "v = [0.04, 25, 0]. Change w in place, with -=: `w = ...` only rebinds your handle",
       [&] {
         expect(step({2, -50, 0}), list({0.9, 1.1, 1}));
       }},
      {"a second step, with g = [2, 0, 3]", "v = [0.0796, 24.75, 0.09]: it must be kept in slot.square",
       [&] {
         expect(step({2, 0, 3}), list({0.9 - 0.02 / std::sqrt(0.0796), 1.1, 0.9}));
       }},
  });
}

int check_kernel(void (*yours)(const float*, float*, Index)) {
  const auto on = [=](Index count, Index start) {
    const Tensor x = slice(cumsum(Tensor::ones({start + count + 8}), 0) - 3.5, 0, start, start + count + 8);
    Tensor y = Tensor::full({count + 8}, 99);
    yours(x.data<float>(), y.mutable_data<float>(), count);
    expect(slice(y, 0, 0, count), leaky_relu(slice(x, 0, 0, count), 0.25).value());
    require(min(slice(y, 0, count, count + 8) == 99).item() == 1, "it wrote past the end of y");
  };
  return run_cases({
      {"8 floats: two vectors", "load, choose between v and 0.25F * v, and store", [&] { on(8, 0); }},
      {"7 floats", "the last three fill no vector: do them one at a time", [&] { on(7, 0); }},
      {"every size to 20, at any address", "go on with vectors only while i + lanes <= count",
       [&] {
         for (Index count = 1; count <= 20; ++count) on(count, count % 4);
       }},
  });
}

}  // namespace course
