#include <milgrad/tests/catch.hpp>

using V = const Variable&;

TEST_CASE("arithmetic and pointwise ops pass gradcheck") {
  manual_seed(1);
  const Tensor a = randn({3, 1, 2}), b = uniform({4, 2}, 0.5, 2);
  CHECK_NOTHROW(gradcheck([](V x, V y) { return x + y; }, a, b));
  CHECK_NOTHROW(gradcheck([](V x, V y) { return x - y; }, a, b));
  CHECK_NOTHROW(gradcheck([](V x, V y) { return x * y; }, a, b));
  CHECK_NOTHROW(gradcheck([](V x, V y) { return x / y; }, a, b));
  CHECK_NOTHROW(
      gradcheck([](V x) { return (2 + x) * (x + 1) - (3 - x) * (x - 4) + 2 / x + x / 3 + 5 * -x; }, b));
  for (Variable (*op)(V) : std::initializer_list<Variable (*)(V)>{exp, relu, tanh, sigmoid})
    CHECK_NOTHROW(gradcheck(op, a));
  for (Variable (*op)(V) : std::initializer_list<Variable (*)(V)>{log, sqrt}) CHECK_NOTHROW(gradcheck(op, b));
  CHECK_NOTHROW(gradcheck([](V x) { return pow(x, 2.5); }, b));
  CHECK_NOTHROW(gradcheck([](V x) { return pow(x, 0); }, Tensor::zeros({2})));
  CHECK_NOTHROW(gradcheck([](V x) { return dropout(x, 0.4); }, b));
}

TEST_CASE("reductions pass gradcheck on any axes") {
  const Tensor a = randn({2, 3, 4});
  for (Variable (*op)(V, const Axes&, bool) :
       std::initializer_list<Variable (*)(V, const Axes&, bool)>{sum, mean, max, logsumexp}) {
    for (const Axes& axes : {Axes(), Axes(1), Axes{0, -1}}) {
      for (const bool keep : {false, true})
        CHECK_NOTHROW(gradcheck([&](V x) { return op(x, axes, keep); }, a));
    }
  }
  for (Index axis = 0; axis < 3; ++axis) {
    CHECK_NOTHROW(gradcheck([&](V x) { return softmax(x, axis); }, a));
    CHECK_NOTHROW(gradcheck([&](V x) { return log_softmax(x, axis); }, a));
  }
}

TEST_CASE("products, rearrangements and losses pass gradcheck") {
  const Tensor a = randn({3, 4}), b = randn({2, 4});
  CHECK_NOTHROW(gradcheck([](V x, V y) { return matmul(x, transpose(y)); }, a, b));
  CHECK_NOTHROW(gradcheck([](V x, V w, V bias) { return linear(x, w, bias); }, a, b, randn({2})));
  CHECK_NOTHROW(gradcheck([](V x) { return reshape(slice(x, 1, 1, 3), {-1}); }, a));
  CHECK_NOTHROW(gradcheck([](V x, V y) { return concat({x, y, x}); }, a, b));
  CHECK_NOTHROW(gradcheck([](V x) { return stack({x, x * x}, -1); }, a));
  CHECK_NOTHROW(gradcheck([](V x) { return cross_entropy(x, {3, 0, 1}, {1, 2, 3}); }, a));
  CHECK_NOTHROW(gradcheck([](V x) { return binary_cross_entropy(x, {1, 0, 1}, {1, 2, 3}); }, randn({3, 1})));
  CHECK_NOTHROW(gradcheck([](V x) { return recompute([x] { return dropout(tanh(x), 0.3); }, {x}) * x; }, a));
}

TEST_CASE("image ops pass gradcheck") {
  const Tensor a = randn({2, 2, 5, 6}), w = randn({3, 2, 2, 3}), b = randn({3});
  CHECK_NOTHROW(gradcheck(
      [](V x, V weight, V bias) {
        return conv2d(x, weight, bias, {2, 1}, {1, 2});
      },
      a, w, b));
  CHECK_NOTHROW(gradcheck([](V x, V weight, V bias) { return conv_relu_pool(x, weight, bias, 1); }, a, w, b));
  CHECK_NOTHROW(gradcheck([](V x) { return max_pool2d(x, {3, 2}, 2); }, a));
  CHECK_NOTHROW(gradcheck([](V x) { return avg_pool2d(x, 2, 1); }, a));
  CHECK_NOTHROW(gradcheck([](V x) { return adaptive_max_pool2d(x, {3, 4}); }, a));
  CHECK_NOTHROW(gradcheck([](V x) { return adaptive_avg_pool2d(x, {3, 7}); }, a));
  const Tensor row = Tensor::from({1, 1, 1, 5}, {1, 2, 3, 4, 8});
  CHECK(distance(adaptive_avg_pool2d(row, {1, 2}).value(), {2, 5}) < 1e-6);
  CHECK(adaptive_max_pool2d(row, {1, 3}).value().to_vector() == Values{2, 4, 8});
}

TEST_CASE("segment ops pass gradcheck, and treat each segment alone") {
  const Segments bags({1, 3, 2});
  using Op = Variable (*)(V, const Segments&);
  for (const Op op : {segment_sum, segment_max, segment_softmax, segment_logsumexp})
    CHECK_NOTHROW(gradcheck([&](V x) { return op(x, bags); }, randn({6, 2})));
  CHECK_NOTHROW(
      gradcheck([&](V a, V h) { return segment_weighted_sum(a, h, bags); }, randn({6, 2}), randn({6, 3})));
  const Tensor x = vector_of({1, 2, 5, 3, 7, 7});
  CHECK(segment_sum(x, bags).value().to_vector() == Values{1, 10, 14});
  CHECK(segment_max(x, bags).value().to_vector() == Values{1, 5, 7});
  CHECK_THROWS_WITH(segment_sum(x, Segments::single(5)), Says("cover 5 rows"));
}

TEST_CASE("random expression graphs pass gradcheck") {
  for (int seed = 0; seed < 60; ++seed) {
    INFO(seed);
    const auto expression = [seed](V x, V y) {
      Random random(seed);
      std::vector<Variable> pool = {x, x * y};
      for (int step = 0; step < 10; ++step) {
        const Variable a = pool[random.below(std::ssize(pool))], b = pool[random.below(std::ssize(pool))];
        const Index axis = random.below(2);
        const std::vector<Variable> choices = {a + b,
                                               a - y,
                                               tanh(a * b),
                                               a / (1 + b * b),
                                               sigmoid(matmul(a, b)),
                                               transpose(a),
                                               softmax(a, axis),
                                               a - logsumexp(b, axis, true),
                                               a * mean(b, axis),
                                               slice(concat({a, b}, axis), axis, 1, 4)};
        pool.push_back(choices[random.below(std::ssize(choices))]);
      }
      return pool.back() + pool[pool.size() - 2];
    };
    manual_seed(seed);
    CHECK_NOTHROW(gradcheck(expression, randn({3, 3}), randn({3})));
  }
}

TEST_CASE("the first maximum takes the gradient, and a NaN wins") {
  const Variable x = parameter(Tensor::from({1, 1, 2, 2}, {1, 2, 2, 2}));
  max_pool2d(x, 2).backward();
  CHECK(x.grad().to_vector() == Values{0, 1, 0, 0});
  const Variable ones = parameter(Tensor::ones({70000}));
  max(ones).backward();
  CHECK(sum(ones.grad()).item() == 1);
  for (int position = 0; position < 4; ++position) {
    Tensor y = x.value().clone();
    y.mutable_data<float>()[position] = NAN;
    CHECK(std::isnan(max_pool2d(y, 2).item()));
    CHECK(std::isnan(max(y).item()));
    CHECK(std::isnan(relu(y).to_vector()[position]));
  }
}

TEST_CASE("losses and softmax stay exact for large logits") {
  const Variable logits = parameter(Tensor::from({1, 3}, {-431, 279, 427})),
                 logit = parameter(vector_of({-12}));
  const Variable many = cross_entropy(logits, {0}), two = binary_cross_entropy(logit, {1});
  (many + two).backward();
  CHECK(many.item() == 858);
  CHECK(distance(logits.grad(), {-1, 0, 1}) < 1e-7);
  CHECK(std::abs(two.item() - 12.000006) < 1e-6);
  CHECK(distance(logit.grad(), Values{-1}) < 1e-5);
  CHECK(distance(softmax(vector_of({0, std::log(3)}), 0), {0.25, 0.75}) < 1e-6);
  CHECK(distance(softmax(vector_of({1e4, 1e4}), 0), {0.5, 0.5}) == 0);
}

TEST_CASE("dropout keeps the mean") {
  const Tensor y = dropout(Tensor::ones({20000}), 0.25).value();
  CHECK(std::abs(mean(y).item() - 1) < 0.02);
  CHECK(std::abs(max(y).item() - 4.0 / 3) < 1e-6);
}
