#include <milgrad/tests/catch.hpp>

namespace {

Variable identity_with(const std::string& name, const Variable& x,
                       const std::function<Tensor(const Tensor&)>& slope) {
  return make_op(name, x.value().clone(), {x},
                 [slope](const Tensor& dy, InputGrads& grads) { grads.add(0, slope(dy)); });
}

}  // namespace

TEST_CASE("a chain of a million ops overflows no stack, with or without backward") {
  for (const bool backward : {true, false}) {
    const Variable x = parameter(Tensor::zeros({}));
    Variable y = x;
    for (int i = 0; i < 1'000'000; ++i) y = y + 1;
    if (backward) y.backward();
    CHECK((backward ? x.grad().item() : y.item()) == (backward ? 1 : 1e6));
  }
}

TEST_CASE("a chain of a million ops overflows no stack when its values are used twice") {
  const Variable a = parameter(Tensor::ones({}));
  for (const bool backward : {true, false}) {
    Variable x = a;
    for (int i = 0; i < 500'000; ++i) x = (x + x) * 0.5;
    if (backward) x.backward();
  }
  CHECK(a.grad().item() == 1);
}

TEST_CASE("a value that is used twice is visited once") {
  const Variable a = parameter(Tensor::ones({})), b = a + a;
  (b + b).backward();
  CHECK(a.grad().item() == 4);
  a.zero_grad();
  for (const bool backward : {true, false}) {
    Variable x = a;
    for (int i = 0; i < 1'000; ++i) x = (x + x) * 0.5;
    if (backward) x.backward();
  }
  CHECK(a.grad().item() == 1);
}

TEST_CASE("backward twice is an error, and changes no gradient") {
  const Variable x = parameter(Tensor::ones({})), h = x * 3, y = h * 2;
  y.backward();
  CHECK_THROWS_WITH(y.backward(), Says("has run already"));
  CHECK_THROWS_WITH((h * x).backward(), Says("has run already"));
  CHECK(x.grad().item() == 6);
}

TEST_CASE("a graph that goes out of scope is freed") {
  const auto witness = std::make_shared<int>();
  {
    const Variable y = tanh(
        identity_with("holder", parameter(Tensor::ones({})), [witness](const Tensor& dy) { return dy; }));
    CHECK(witness.use_count() > 1);
  }
  CHECK(witness.use_count() == 1);
}

TEST_CASE("broadcast inputs get gradients of their own shapes and their own memory") {
  const Variable a = parameter(Tensor::ones({4, 1})), b = parameter(Tensor::ones({1, 4})),
                 c = parameter(Tensor::ones({4, 1}));
  sum((a + c) * 0.5 * b).backward();
  CHECK(distance(b.grad(), Tensor::full({1, 4}, 4)) == 0);
  a.grad().assign(Tensor::zeros({}));
  CHECK(distance(c.grad(), Tensor::full({4, 1}, 2)) == 0);
}

TEST_CASE("changing a tensor that backward needs is an error that names the op") {
  Tensor value = Tensor::ones({2});
  const Variable x = parameter(value), needs_it = sum(log(x)), does_not = sum(x + 1);
  value += value;
  CHECK_THROWS_WITH(needs_it.backward(), Says("log: a tensor that its backward needs was changed"));
  CHECK_NOTHROW(does_not.backward());
}

TEST_CASE("NoGrad and detach stop the graph") {
  const Variable x = parameter(Tensor::full({}, 3));
  (x * x.detach()).backward();
  CHECK(x.grad().item() == 3);
  const NoGrad no_grad;
  CHECK_THROWS_WITH((x * x).backward(), Says("NoGrad"));
}

TEST_CASE("a wrong backward is caught, and the message says where") {
  const auto wrong = [](const Variable& a, const Variable& b) {
    return a + identity_with("wrong", b, [](const Tensor& dy) {
             return dy * Tensor::from({3}, {1, 1, 2}, dy.dtype());
           });
  };
  CHECK_THROWS_WITH(gradcheck(wrong, randn({2, 3}), randn({2, 3})), Says("input 1, element [0, 2]"));
  const Variable y =
      identity_with("flat", parameter(randn({2, 3})), [](const Tensor& dy) { return sum(dy); });
  CHECK_THROWS_WITH(sum(y).backward(), Says("flat: backward gives input 0 a gradient of float32 []"));
}

TEST_CASE("anomaly mode names the first op that makes a NaN or an infinity") {
  const Variable zero = parameter(Tensor::zeros({}));
  CHECK_NOTHROW(exp(log(zero)));
  const DetectAnomalies anomalies;
  CHECK_THROWS_WITH(exp(log(zero)), Says("forward pass of 'log'"));
  CHECK_THROWS_WITH(exp(sqrt(zero * 2)).backward(), Says("backward pass of 'sqrt'"));
}

TEST_CASE("the profiler and the DOT graph show users' ops") {
  const Profiler profiler;
  const Variable w = parameter(randn({2, 3})),
                 y = sum(identity_with("my \"op\"", w, [](const Tensor&dy) { return dy; }));
  CHECK_THAT(to_dot(y, {{"w", w}}),
             Says(R"(my \"op\"\n[2, 3])") && Says(R"(label="w\n)") && Says("n2 -> n1"));
  y.backward();
  CHECK_THAT(profiler.table(), Says("my \"op\""));
}
