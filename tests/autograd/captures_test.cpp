// Ways around the ops: what a closure captures, what was never recorded, and masks of -inf.
#include <milgrad/tests/catch.hpp>

using V = const Variable&;

namespace {

Variable scalar_parameter(double value) { return parameter(Tensor::full({}, value)); }

/// y = x^2. Its derivative gets x from slope(saved x, grads).
template <class Slope>
std::function<Variable(V)> square_with(const Slope& slope) {
  return [slope](V x) {
    return record_op(
        "square", x.value() * x.value(), {x},
        [slope, v = x.value()](const auto& dy, auto& grads) { grads.add(0, 2 * dy * slope(v, grads)); });
  };
}

Values gradient_at(const std::function<Variable(V)>& f, const Values& x, DType dtype) {
  const Variable at = parameter(Tensor::from({std::ssize(x)}, x, dtype));
  const Variable y = sum(f(at));
  const Tensor recorded = grad(y, at).value();
  y.backward();
  CHECK(distance(recorded, at.grad()) < 1e-6);
  return at.grad().to_vector();
}

}  // namespace

TEST_CASE("a saved tensor that does not say what it is gives a first derivative, and no second") {
  const Tensor x = vector_of({3}), one = vector_of({1});
  const auto bare = square_with([](const Tensor& v, auto&) { return v; });
  const auto derived = square_with([](const Tensor& v, auto&) { return exp(log(v)); });
  const auto half_tied =
      square_with([](const Tensor& v, auto& grads) { return (grads.input(0, v) + v) / 2; });
  for (const auto& f : {bare, derived, half_tied}) {
    CHECK(distance(jacobian(f, x), Values{6}) < 1e-6);
    CHECK(distance(jvp(f, x, one), Values{6}) < 1e-6);
    CHECK_THROWS_WITH(hessian(f, x), Says("'square' has no second") && Says("grads.constant(saved)"));
    const auto recomputed = [&](V z) { return recompute([f, z] { return f(z); }); };
    CHECK_THROWS_WITH(hessian(recomputed, x), Says("'square' has no second"));
    const Variable at = parameter(x);
    CHECK_THROWS_WITH(grad(f(at), at).backward(), Says("grads.input(i, saved)"));
  }
  const auto masked =
      square_with([one](const Tensor& v, auto& grads) { return grads.input(0, v) * grads.constant(one); });
  CHECK(hessian(masked, x).item() == 2);
}

TEST_CASE("a closure that refers to a loop's tensor is refused") {
  const Variable w = scalar_parameter(0);
  Tensor batch;
  const std::function<Variable()> own_op = [&] {
    return record_op("times", w.value() * batch, {w},
                     [&](const auto& dy, auto& grads) { grads.add(0, dy * batch); });
  };
  const std::function<Variable()> recomputed = [&] { return recompute([&] { return w * batch; }); };
  for (const auto& step : {own_op, recomputed}) {
    Variable total = Tensor::zeros({});
    for (const double value : {1, 10}) {
      batch = Tensor::full({}, value);
      total = total + step();
    }
    CHECK_THROWS_WITH(grad(total, w), Says("capture by value"));
    CHECK_THROWS_WITH(total.backward(), Says("capture by value"));
  }
}

TEST_CASE("an op may hand on a tensor that it has saved") {
  const Variable x = scalar_parameter(2), h = 3 * x;
  record_op("loss", h.value(), {h}, [slope = Tensor::ones({})](const Tensor&, InputGrads& grads) {
    grads.add(0, slope);
  }).backward();
  CHECK(x.grad().item() == 3);
}

TEST_CASE("recompute refuses a second run that gives another result") {
  const Variable w = scalar_parameter(2);
  double factor = 1;
  const Variable y = recompute([&] { return w * factor; });
  factor = 10;
  CHECK_THROWS_WITH(y.backward(), Says("another result"));
}

TEST_CASE("recompute gives a gradient to all that it uses, listed or not") {
  const Linear layer(3, 1);
  const Variable x = Tensor::ones({2, 3}), w = scalar_parameter(5), h = 2 * w;
  const Variable y =
      sum(recompute([&] { return layer(x) + h; }, {x})) + recompute([&] { return Variable(w); });
  CHECK(grad(y, w).item() == 5);
  y.backward();
  CHECK(layer.weight.grad().to_vector() == Values{2, 2, 2});
  CHECK(w.grad().item() == 5);
}

TEST_CASE("a derivative of what was never recorded is refused") {
  const auto unrecorded = [](V x) {
    const NoGrad no_grad;
    return x * x;
  };
  const Variable x = scalar_parameter(2);
  CHECK_THROWS_WITH(grad(unrecorded(x), x), Says("y has no graph"));
  CHECK_THROWS_WITH(grad(x.value() * x.value(), x), Says("y has no graph"));
  CHECK_THROWS_WITH(jacobian(unrecorded, x.value()), Says("y has no graph"));
  CHECK_THROWS_WITH(jvp([](V z) { return z.detach(); }, x.value(), x.value()), Says("has no graph"));
}

TEST_CASE("a mask of -inf gets no gradient, and makes no NaN") {
  const DType dtype = GENERATE(DType::float32, DType::float64);
  constexpr double inf = HUGE_VAL;
  const Values half = {-inf, -inf, 1, 1}, shared = {0, 0, 0.5, 0.5};
  const auto in_stages = [](V x) { return logsumexp(logsumexp(reshape(x, {2, 2}), 1)); };
  CHECK(gradient_at(in_stages, half, dtype) == shared);
  CHECK(all_finite(hessian(in_stages, vector_of(half).to(dtype))));
  CHECK(gradient_at(
            [](V x) {
              return logsumexp(segment_logsumexp(x, Segments({2, 2})));
            },
            half, dtype) == shared);
  CHECK(distance(gradient_at([](V x) { return logcumsumexp(x, 0)[-1]; }, half, dtype), shared) < 1e-6);
  CHECK(gradient_at([](V x) { return logsumexp(x); }, {1, inf, 2}, dtype) == Values{0, 1, 0});
  CHECK(gradient_at([](V x) { return max(reshape(x, {2, 2}), 1); }, half, dtype) == Values{1, 0, 1, 0});
  CHECK(gradient_at([](V x) { return softmax(x, 0)[2]; }, half, dtype) == Values{0, 0, 0.25, -0.25});

  const Values all(4, -inf);
  const auto image = [](V x) { return reshape(x, {1, 1, 2, 2}); };
  CHECK(gradient_at([&](V x) { return max_pool2d(image(x), 3, 1, 1); }, all, dtype) == Values{4, 0, 0, 0});
  CHECK(gradient_at([&](V x) { return max_pool2d(image(x), 2); }, all, dtype) == Values{1, 0, 0, 0});

  const auto classes = [](V x) { return cross_entropy(reshape(x, {2, 2}), {0, 0}, {0, 2}); };
  const auto binary = [](V x) { return binary_cross_entropy(x, {1, 1}, {0, 2}); };
  CHECK(distance(classes(vector_of(half)).value(), Values{std::log(2)}) < 1e-6);
  CHECK(distance(binary(vector_of({-inf, 0})).value(), Values{std::log(2)}) < 1e-6);
  CHECK(distance(gradient_at(classes, half, dtype), {0, 0, -0.5, 0.5}) < 1e-6);
  CHECK(gradient_at(binary, {-inf, 0}, dtype) == Values{0, -0.5});
}

TEST_CASE("attention refuses a mask that is meant to be added") {
  const Tensor x = randn({2, 3});
  CHECK_THROWS_WITH(attention(x, x, x, vector_of({0, -HUGE_VAL})), Says("mask == 0"));
  CHECK_THROWS_WITH(attention(x, x, x, vector_of({0, 0})), Says("mask == 0"));
  CHECK(distance(attention(x, x, x, vector_of({0, 1})).value(), stack({x[1], x[1]})) < 1e-6);
}
