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
  check(BatchNorm(4, 0.5, 0.1));
  check(GroupNorm(2, 4, 0.1));
  check(MultiheadAttention(4, 2));
  check(Conv2d(4, 2, 2, 1, 1, 2, 2));
  CHECK_THROWS_WITH(MultiheadAttention(4, 3), Says("3 equal heads"));
  CHECK_THROWS_WITH(GroupNorm(3, 4)(x), Says("3 equal groups"));
  CHECK_THROWS_WITH(BatchNorm(2)(x), Says("one number for each channel"));
  CHECK_THROWS_WITH(Conv2d(4, 3, 2, 1, 0, 1, 2), Says("2 equal groups"));
}

TEST_CASE("BatchNorm's running statistics are part of its state, and serve in eval mode") {
  BatchNorm trained(1, 1, 0), restored(1, 1, 0);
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
