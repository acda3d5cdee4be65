#include <milgrad/tests/catch.hpp>

using V = const Variable&;

namespace {

Variable first_order_cube(V x) {
  const Tensor& v = x.value();
  return make_op("cube", v * v * v, {x}, [v](const auto& dy, auto grads) { grads.add(0, dy * 3 * v * v); });
}

/// An op with two outputs, as docs/extending.md shows it.
std::pair<Variable, Variable> sin_and_cos(const Variable& x) {
  const Tensor y = stack({sin(x.value()), cos(x.value())});
  const Variable both = record_op("sin_and_cos", y, {x}, [y](const auto& dy, auto& grads) {
    grads.add(0, dy[0] * grads.output(y)[1] - dy[1] * grads.output(y)[0]);
  });
  return {both[0], both[1]};
}

}  // namespace

TEST_CASE("a gradient can be differentiated to any order") {
  const Variable x = parameter(Tensor::full({}, 2));
  Variable y = pow(x, 4);
  for (const double expected : {32, 48, 48, 24, 0}) {
    y = grad(y, x);
    CHECK(y.item() == expected);
  }
}

TEST_CASE("grad changes no .grad(), and leaves the graph for backward") {
  const Variable x = parameter(randn({3})), w = parameter(randn({3})), y = sum(w * tanh(x));
  const Tensor dx = grad(y, x).value();
  CHECK_FALSE((x.grad().defined() || w.grad().defined()));
  y.backward();
  CHECK(distance(dx, x.grad()) < 1e-6);
  CHECK_THROWS_WITH(grad(y, x), Says("backward has freed the graph at op 'sum'"));
}

TEST_CASE("grad takes several values: inner ones, repeated ones, and ones that y does not depend on") {
  const Variable a = parameter(vector_of({1, 2})), h = 3 * a, unused = parameter(randn({3})), y = sum(h * h);
  const std::vector<Variable> all = grad(y, {a, h, unused, a, y});
  const std::vector<Values> expected = {{18, 36}, {6, 12}, {0, 0, 0}, {18, 36}, {1}};
  for (std::size_t i = 0; i < expected.size(); ++i) CHECK(all.at(i).value().to_vector() == expected[i]);
  CHECK(grad(y, {a}).size() == 1);
  CHECK(grad(y, std::vector<Variable>()).empty());
}

TEST_CASE("grad refuses what would be a silent 0") {
  Tensor value = vector_of({1, 2});
  const Variable x = parameter(value), y = sum(log(x));
  CHECK_THROWS_WITH(grad(y, x.detach()), Says("x is a constant"));
  CHECK_THROWS_WITH(grad(x, x), Says("not a single number"));
  value += value;
  CHECK_THROWS_WITH(grad(y, x), Says("log: a tensor that its backward needs was changed"));
  const NoGrad no_grad;
  CHECK_THROWS_WITH(grad(sum(x), x), Says("NoGrad"));
}

TEST_CASE("grad runs no op that does not lead to x") {
  const Variable x = parameter(Tensor::ones({})), w = parameter(Tensor::full({}, 2));
  const Variable h =
      record_op("unwanted", w.value(), {w}, [](const Tensor&, InputGrads&) { fail("it ran"); });
  CHECK(grad(h * x, x).item() == 2);
}

TEST_CASE("a gradient penalty reaches the weights") {
  const Variable w = parameter(vector_of({3, 4})), x = parameter(vector_of({1, 1})), y = sum(w * x);
  (y + sum(pow(grad(y, x), 2))).backward();
  CHECK(w.grad().to_vector() == Values{7, 9});
}

TEST_CASE("a derivative inside a derivative keeps its own variable") {
  const Variable x = parameter(Tensor::ones({})), y = parameter(Tensor::ones({}));
  CHECK(grad(x * grad(x + y, y), x).item() == 1);
}

TEST_CASE("a deep graph takes grad twice, and nothing of it stays alive") {
  const Tensor value = Tensor::ones({});
  {
    const Variable x = parameter(value);
    Variable y = x * x;
    for (int i = 0; i < 20'000; ++i) y = (y + y) * 0.5;
    CHECK(grad(grad(y, x), x).item() == 2);
  }
  CHECK(value.is_sole_owner());
}

TEST_CASE("an op from make_op has a first derivative, and names itself for a second") {
  const Variable x = parameter(Tensor::full({}, 2)), w = parameter(Tensor::ones({}));
  CHECK(grad(first_order_cube(x), x).item() == 12);
  CHECK(jacobian(first_order_cube, vector_of({1, 2})).to_vector() == Values{3, 0, 0, 12});
  const auto names_it = Says("'cube' has no second derivative");
  CHECK_THROWS_WITH(grad(grad(first_order_cube(x), x) + x, x), names_it);
  CHECK_THROWS_WITH(grad(grad(w * first_order_cube(x), x), w), names_it);
  CHECK_THROWS_WITH(grad(first_order_cube(x), x).backward(), names_it);
  CHECK_THROWS_WITH(jvp(first_order_cube, x.value(), x.value()), names_it);
  CHECK(grad(grad(first_order_cube(w) * x * x, x), x).item() == 2);  // here it is only a factor

  const Variable doubled = record_op("by total", 2 * x.value(), {x}, [](const Tensor& dy, InputGrads& grads) {
    Tensor total = grads.total(0);
    total += 2 * dy;
  });
  CHECK(grad(doubled + x, x).item() == 3);
}

TEST_CASE("an op with two outputs has derivatives through both") {
  CHECK_NOTHROW(
      gradgradcheck([](V x) { return sin_and_cos(x).first * exp(sin_and_cos(x).second); }, randn({3})));
}

TEST_CASE("jvp, hvp, jacobian and hessian give the matrices of a linear and a quadratic function") {
  const Tensor a = randn({2, 3}), m = randn({3, 3}), x = randn({3}), v = randn({3});
  const auto linear_map = [&](V z) { return sum(a * z, 1); };
  const auto quadratic = [&](V z) { return sum(unsqueeze(z, 1) * m * z); };
  CHECK(distance(jacobian(linear_map, x), a) < 1e-6);
  CHECK(distance(jvp(linear_map, x, v), sum(a * v, 1)) < 1e-6);
  CHECK(distance(hessian(quadratic, x), m + transpose(m)) < 1e-6);
  CHECK(distance(hvp(quadratic, x, v), sum((m + transpose(m)) * v, 1)) < 1e-6);
  CHECK(distance(hessian([](V z) { return sum(z); }, a), Tensor::zeros({2, 3, 2, 3})) == 0);
  CHECK_THROWS_WITH(hvp(quadratic, x, a), Says("hvp: v is [2, 3], but x is [3]"));
  CHECK_THROWS_WITH(jvp(quadratic, x, a), Says("jvp: v is"));
}

TEST_CASE("jvp and hvp agree with differences through chains of ops") {
  manual_seed(5);
  const auto numbers = [](const Shape& shape) { return randn(shape, DType::float64); };
  const Tensor filters = numbers({2, 2, 3, 3}), two = numbers({2}), x = numbers({2, 2, 4, 4}),
               v = numbers(x.shape());
  const Segments bags({3, 5});
  const std::vector<std::function<Variable(V)>> chains = {
      [](V z) { return gelu(z) * sigmoid(z) - softplus(silu(z)) + relu(tanh(z)); },
      [](V z) { return log(1 + exp(z)) / sqrt(1 + sum(z * z, 1, true)); },
      [](V z) { return log_softmax(cumsum(z, 2), 3) + logsumexp(z) + max(z, 0) * softmax(z, 1); },
      [](V z) {
        return concat({index_select(transpose(z), 2, {1, 1}), slice(z, 2, 1, 3)});
      },
      [](V z) { return linear(matmul(z, z), z[0][0], z[1][1][2]); },
      [&](V z) { return max_pool2d(conv2d(z, filters * mean(z), two, 1, 1), 2) + avg_pool2d(z, 2); },
      [&](V z) { return group_norm(z, 2, two, two) + layer_norm(attention(z, tanh(z), z)); },
      [&](V z) {
        return segment_weighted_sum(segment_softmax(reshape(z, {8, 8}), bags), reshape(z, {8, 8}), bags);
      },
      [](V z) {
        return cross_entropy(z[0][0], {0, 3, 1, 1}) * binary_cross_entropy(z[1][0][0], {1, 0, 0, 1});
      }};
  for (const auto& f : chains) {
    const auto loss = [&](V z) { return mean(pow(f(z), 2)); };
    const auto gradient = [&](const Tensor& at) {
      const Variable z = parameter(at);
      loss(z).backward();
      return z.grad();
    };
    const Tensor ahead = x + 1e-6 * v, behind = x - 1e-6 * v;
    CHECK(distance(jvp(f, x, v), (f(ahead) - f(behind)).value() / 2e-6) < 1e-6);
    CHECK(distance(hvp(loss, x, v), (gradient(ahead) - gradient(behind)) / 2e-6) < 1e-6);
  }
}

TEST_CASE("logcumsumexp has the same gradient from grad as from backward, also at -inf") {
  const Variable x = parameter(vector_of({-HUGE_VAL, -HUGE_VAL, 500, -HUGE_VAL, 501}));
  const Variable y = sum(slice(logcumsumexp(x, 0), 0, 2, 5)), dx = grad(y, x);
  CHECK(all_finite(grad(sum(dx * dx), x).value()));
  y.backward();
  CHECK(distance(dx.value(), x.grad()) < 1e-4);
}

TEST_CASE("the gated network's Hessian-vector product is PyTorch's") {
  const NamedTensors steps = load_safetensors(fixture("steps_gated.safetensors")).tensors;
  const NamedTensors expected = load_safetensors(fixture("hvp_gated.safetensors")).tensors;
  const Sequential encoder(Conv2d(1, 4, 5), ReLU(), MaxPool2d(2), Conv2d(4, 6, 5), ReLU(), MaxPool2d(2),
                           Flatten(), Linear(96, 24), ReLU());
  const MilModel model(encoder, GatedAttentionPooling(24, 16), 24);
  const std::vector<Variable> w = model.parameters();
  for (std::size_t i = 0; i < w.size(); ++i)
    Tensor(w[i].value()).assign(steps.at(fmt::format("start.{}", i)));
  Variable slope = Tensor::zeros({});
  for (const Variable& g : grad(binary_cross_entropy(model(steps.at("bag.0")).logits, {0}), w))
    slope = slope + sum(g * reshape(cos(arange(g.shape().count())), g.shape()));
  const std::vector<Variable> product = grad(slope, w);
  for (std::size_t i = 0; i < w.size(); ++i) {
    const Tensor& torch = expected.at(std::to_string(i));
    CHECK(max(abs(product[i] - torch)).item() <
          1e-4 * max(abs(torch)).item() + 1e-7);  // one is 0, but for rounding
  }
}

TEST_CASE("every model's loss has second derivatives") {
  const Segments bags({2, 3});
  for (const std::string& name : registered_models()) {
    INFO(name);
    manual_seed(3);
    const auto member = build_model({.model = name, .input = {3}, .classes = 3, .embed = 6, .hidden = 4});
    const Tensor x = randn({5, 3});
    const Targets targets{bags, {0, 2}, [](V logits) { return cross_entropy(logits, {0, 2}); }};
    std::vector<Tensor> start, direction;
    for (const Variable& w : member->parameters()) {
      start.push_back(w.value().to(DType::float64));
      direction.push_back(randn(w.shape(), DType::float64));
    }
    // The loss's first and second derivative along that direction.
    const auto slopes = [&](DType dtype, double distance_along) {
      member->to(dtype);
      const std::vector<Variable> w = member->parameters();
      for (std::size_t i = 0; i < w.size(); ++i)
        Tensor(w[i].value()).assign((start[i] + distance_along * direction[i]).to(dtype));
      Variable y = member->loss((*member)(x.to(dtype), bags), targets);
      Values both;
      for (int order = 1; order <= 2; ++order) {
        const std::vector<Variable> gradients = grad(y, w);
        y = Tensor::zeros({}, dtype);
        for (std::size_t i = 0; i < w.size(); ++i) y = y + sum(gradients[i] * direction[i].to(dtype));
        both.push_back(y.item());
      }
      return both;
    };
    const Values exact = slopes(DType::float64, 0);
    const double numeric = (slopes(DType::float64, 1e-6)[0] - slopes(DType::float64, -1e-6)[0]) / 2e-6;
    CHECK(std::abs(numeric) > 1e-3);
    CHECK(distance(Values{exact[1]}, {numeric}) < 1e-6);
    CHECK(distance(slopes(DType::float32, 0), exact) < 1e-3);
  }
}

TEST_CASE("an ensemble passes gradcheck to the second order") {
  manual_seed(4);
  const Architecture small = {.input = {2}, .embed = 3, .hidden = 2};
  CHECK_NOTHROW(gradgradcheck(Ensemble({build_model(small), build_model(small)}), randn({3, 2})));
}
