#include <milgrad/tests/catch.hpp>

TEST_CASE("the normalisation and attention layers pass gradcheck, and can be cloned") {
  manual_seed(1);
  const Tensor x = randn({2, 4, 2, 4});
  const auto check = [&](const auto& layer) {
    for (const Variable& each : layer.parameters()) truncated_normal(each, 1);
    CHECK_NOTHROW(gradcheck(layer, x));
    CHECK(distance((*clone(layer))(x).value(), layer(x).value()) == 0);
  };
  check(LayerNorm(4, 0.1));
  check(LayerNorm(Shape{2, 4}));
  check(BatchNorm(4, {.eps = 0.1, .momentum = 0.5}));
  check(GroupNorm(2, 4, 0.1));
  check(MultiheadAttention(4, 2));
  check(Conv2d(4, 2, 2, 1, 1, 2, 2));
  CHECK_THROWS_WITH(MultiheadAttention(4, 3), Says("3 equal heads"));
  CHECK_THROWS_WITH(GroupNorm(3, 4)(x), Says("3 equal groups"));
  CHECK_THROWS_WITH(BatchNorm(2)(x), Says("one number for each channel"));
  CHECK_THROWS_WITH(Conv2d(4, 3, 2, 1, 0, 1, 2), Says("2 equal groups"));
}

TEST_CASE("BatchNorm's running statistics are part of its state, and serve in eval mode") {
  BatchNorm trained(1, {.eps = 0, .momentum = 1}), restored(1, {.eps = 0, .momentum = 1});
  trained(Tensor::from({3, 1}, {1, 3, 5}));
  restored.load_state(trained.state());
  restored.eval();
  CHECK(restored(Tensor::full({1, 1}, 7)).item() == 2);
  CHECK(distance(restored.state(), trained.state()) == 0);
  CHECK_THROWS_WITH(trained(Tensor::ones({1, 1})), Says("more than one value"));
}

TEST_CASE("Sequential keeps a convolution's groups and dilation") {
  const Tensor x = randn({1, 2, 9, 9});
  for (const Conv2d& conv : {Conv2d(2, 4, 3, 1, 0, 2), Conv2d(2, 4, 3, 1, 0, 1, 2)}) {
    const Variable y = conv2d(x, conv.weight, conv.bias, 1, 0, conv.dilation, conv.groups);
    CHECK(distance(Sequential(conv, ReLU(), MaxPool2d(2))(x).value(), max_pool2d(relu(y), 2).value()) == 0);
  }
}

TEST_CASE("initialisers overwrite a weight with numbers of the right spread") {
  manual_seed(1);
  const Conv2d conv(20, 60, 3);  // fan_in 180, fan_out 540
  const auto has_deviation = [&](double wanted) {
    return std::abs(sqrt(mean(pow(conv.weight, 2))).item() / wanted - 1) < 0.02;
  };
  xavier_uniform(conv.weight, 3);
  CHECK(has_deviation(3 * std::sqrt(2.0 / 720)));
  xavier_normal(conv.weight);
  CHECK(has_deviation(std::sqrt(2.0 / 720)));
  kaiming_uniform(conv.weight);
  CHECK(has_deviation(std::sqrt(2.0 / 180)));
  kaiming_normal(conv.weight, 1);
  CHECK(has_deviation(std::sqrt(1.0 / 180)));
  CHECK(max(abs(truncated_normal(conv.weight, 1))).item() <= 2);
  CHECK(has_deviation(0.8796));
  CHECK_THROWS_WITH(xavier_normal(conv.bias), Says("[outputs, inputs, ...]"));
}

TEST_CASE("clipping shrinks all gradients by one factor, and only if they are too long") {
  const Variable a = parameter(vector_of({0})), b = parameter(vector_of({0})),
                 unused = parameter(vector_of({0}));
  sum(3e30 * a - 4e30 * b).backward();
  CHECK(distance(Values{clip_grad_norm({a, b, unused}, 10)}, {5e30}) < 1e-6);
  CHECK(distance(Values{clip_grad_norm({a, b, unused}, 20)}, {10}) < 1e-6);
  CHECK(distance(concat({a.grad(), b.grad()}), {6, -8}) < 1e-6);
  CHECK_THROWS_WITH(clip_grad_norm({a}, 0), Says("above 0"));
}

TEST_CASE("Linear and Conv2d can do without a bias") {
  const Sequential net(Conv2d(1, 2, 3, 1, 0, 1, 1, false), ReLU(), MaxPool2d(2), Flatten(),
                       Linear(8, 3, false));
  CHECK(net.state().size() == 2);
  CHECK(clone(net)->parameters().size() == 2);
  CHECK(max(abs(net(Tensor::zeros({1, 1, 6, 6})))).item() == 0);
  CHECK_NOTHROW(gradcheck(net, randn({1, 1, 6, 6})));
}

TEST_CASE("a pooling with padding is not fused with the convolution before it") {
  const Conv2d conv(1, 2, 3);
  const Tensor x = randn({1, 1, 6, 6});
  CHECK(distance(Sequential(conv, ReLU(), MaxPool2d(2, 2, 1))(x).value(),
                 max_pool2d(relu(conv(x)), 2, 2, 1).value()) == 0);
}

TEST_CASE("under recompute, a batch norm is updated once") {
  const BatchNorm norm(1);
  const Variable x = parameter(Tensor::from({2, 1}, {9, 11}));
  const std::vector<Variable> inputs = {x, norm.weight, norm.bias};
  const std::function<Variable()> plain = [&] { return norm(x); },
                                  nested = [&] { return recompute(plain, inputs); };
  const Variable y = sum(recompute(GENERATE(false, true) ? nested : plain, inputs));
  CHECK(grad(y, norm.bias).item() == 2);
  y.backward();
  CHECK(distance(norm.running_mean, Values{1}) < 1e-6);
  CHECK_FALSE(is_recomputing());
}

TEST_CASE("the second run of recompute has the modes of the first") {
  Dropout drop(0.5);
  const bool training = GENERATE(false, true);
  drop.train(training);
  const Variable x = parameter(Tensor::ones({40}));
  const std::function<Variable()> plain = [&] { return drop(x); },
                                  nested = [&] { return drop(recompute(plain, {x})); };
  const Variable y = recompute(GENERATE(false, true) ? nested : plain, {x});
  drop.train(!training);
  sum(y).backward();
  CHECK(distance(x.grad(), y.value()) == 0);
  CHECK(drop.is_training() == !training);
}

TEST_CASE("a parameter that is listed twice is clipped once") {
  const Variable w = parameter(Tensor::ones({}));
  (10 * w).backward();
  CHECK(clip_grad_norm({w, w}, 1) == 10);
  CHECK(distance(w.grad(), Values{1}) < 1e-6);
}

TEST_CASE("an optimiser refuses the state of another, and then keeps its own") {
  const Variable a = parameter(Tensor::ones({1})), b = parameter(Tensor::ones({3}));
  sum(a * b).backward();
  Adam both({a, b}), swapped({b, a}), first({a}), same({a, b});
  Sgd sgd({a, b});
  both.step();
  CHECK_THROWS_WITH(swapped.load_state(both.state()),
                    Says("parameter 0, which is [3], comes from another model"));
  CHECK(swapped.state().at("0.steps").item() == 0);
  CHECK_THROWS_WITH(first.load_state(both.state()), Says("more than 1"));
  CHECK_THROWS_WITH(both.load_state(first.state()), Says("nothing for parameter 1"));
  CHECK_THROWS_WITH(sgd.load_state(both.state()), Says("another kind of optimiser"));
  sgd.step();
  CHECK_THROWS_WITH(both.load_state(sgd.state()), Says("another kind of optimiser"));
  same.load_state(both.state());
  CHECK(distance(same.state(), both.state()) == 0);
}

TEST_CASE("an optimiser refuses settings that can only give NaN") {
  const std::vector<Variable> w = {parameter(Tensor::ones({1}))};
  for (const AdamOptions& bad : std::vector<AdamOptions>{
           {.lr = NAN}, {.weight_decay = INFINITY}, {.beta1 = 1}, {.beta2 = 1.5}, {.epsilon = NAN}})
    CHECK_THROWS_AS(AdamW(w, bad), Error);
  for (const SgdOptions& bad :
       std::vector<SgdOptions>{{.lr = INFINITY}, {.momentum = NAN}, {.weight_decay = NAN}})
    CHECK_THROWS_AS(Sgd(w, bad), Error);
}
