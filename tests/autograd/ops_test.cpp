#include <milgrad/tests/catch.hpp>

using V = const Variable&;

namespace {

/// Inputs and functions of one signature, so that the table compiles quickly.
using Inputs = const std::vector<Variable>&;

struct OpCase {
  std::string name;
  std::vector<Tensor> inputs;
  std::function<Variable(Inputs)> f;
};

std::vector<OpCase> every_op() {
  const Tensor a = randn({3, 1, 2}), positive = uniform({4, 2}, 0.5, 2), m = randn({3, 4}), n = randn({2, 4});
  const Tensor cube = randn({2, 3, 4}), images = randn({2, 2, 5, 6}), filters = randn({3, 2, 2, 3});
  const Tensor two = randn({2}), three = randn({3}), four = randn({4}), rows = randn({6, 2});
  const Tensor picks = Tensor::from({3, 2}, {3, 3, 0, 1, 2, 0});
  const Segments bags({1, 3, 2});
  const auto batch = [](Inputs x, bool training) {
    return batch_norm(x[0], arange(3, x[0].dtype()), 1 + arange(3, x[0].dtype()), x[1], x[2], training);
  };
  // clang-format off
  std::vector<OpCase> all = {
      {"add", {a, positive}, [](Inputs x) { return x[0] + x[1]; }},
      {"subtract", {a, positive}, [](Inputs x) { return x[0] - x[1]; }},
      {"multiply", {a, positive}, [](Inputs x) { return x[0] * x[1]; }},
      {"divide", {a, positive}, [](Inputs x) { return x[0] / x[1]; }},
      {"numbers", {positive}, [](Inputs v) {
         V x = v[0];
         return (2 + x) * (x + 1) - (3 - x) * (x - 4) + 2 / x + x / 3 + 5 * -x; }},
      {"log", {positive}, [](Inputs x) { return log(x[0]); }},
      {"sqrt", {positive}, [](Inputs x) { return sqrt(x[0]); }},
      {"pow", {positive}, [](Inputs x) { return pow(x[0], 2.5); }},
      {"pow at 0", {Tensor::zeros({2})}, [](Inputs x) { return pow(x[0], 0) + pow(x[0], 2) + pow(x[0], 3); }},
      {"leaky_relu", {m}, [](Inputs x) { return leaky_relu(x[0], 0.2); }},
      {"dropout", {m}, [](Inputs x) { return dropout(x[0], 0.4); }},
      {"clamp", {m}, [](Inputs x) { return clamp(x[0], -1, 0.5); }},
      {"where", {m, four}, [](Inputs x) { return where(x[0] > 0, x[0], x[1]); }},
      {"maximum", {m, four}, [](Inputs x) { return maximum(x[0], x[1]); }},
      {"minimum", {m, four}, [](Inputs x) { return minimum(x[0], x[1]); }},
      {"min", {m}, [](Inputs x) { return min(x[0], 1); }},
      {"var", {m}, [](Inputs x) { return var(x[0], 0); }},
      {"cumsum", {m}, [](Inputs x) { return cumsum(x[0], 1); }},
      {"logcumsumexp", {rows}, [](Inputs x) { return logcumsumexp(3 * x[0], 0); }},
      {"sum_to", {cube}, [](Inputs x) { return sum_to(x[0], {3, 1}); }},
      {"broadcast_to", {a}, [](Inputs x) { return broadcast_to(x[0], {2, 3, 2, 2}); }},
      {"matmul", {m, n}, [](Inputs x) { return matmul(x[0], transpose(x[1])); }},
      {"matmul of batches", {m, cube}, [](Inputs x) { return matmul(matmul(x[0], transpose(x[1])), x[0]); }},
      {"linear", {m, n, two}, [](Inputs x) { return linear(x[0], x[1], x[2]); }},
      {"linear with no bias", {cube, n}, [](Inputs x) { return linear(x[0], x[1], {}); }},
      {"slice and reshape", {m}, [](Inputs x) { return reshape(slice(x[0], 1, 1, 3), {-1}); }},
      {"from the end", {m}, [](Inputs x) { return slice(x[0], -1, -3, -1) * x[0][-1][2]; }},
      {"concat", {m, n}, [](Inputs x) { return concat({x[0], x[1], x[0]}); }},
      {"stack", {m}, [](Inputs x) { return stack({x[0], x[0] * x[0]}, -1); }},
      {"axes", {a}, [](Inputs x) { return unsqueeze(squeeze(permute(x[0], {2, 1, 0})), 0); }},
      {"split and pad", {m}, [](Inputs x) { return pad(split(x[0], 3, 1)[0], 0, 1, 2, 7); }},
      {"index_select", {m}, [](Inputs x) { return index_select(x[0], 1, {3, 0, 3}); }},
      {"gather", {m}, [=](Inputs x) { return gather(x[0], 1, picks); }},
      {"scatter_add", {m, randn({3, 2})}, [=](Inputs x) { return scatter_add(x[0], 1, picks, x[1]); }},
      {"topk and sort", {m}, [](Inputs x) { return topk(x[0], 1, 0).values * sort(x[0]).values; }},
      {"cross_entropy", {m}, [](Inputs x) { return cross_entropy(x[0], {3, 0, 1}, {1, 2, 3}); }},
      {"binary_cross_entropy", {three}, [](Inputs x) { return binary_cross_entropy(x[0], {1, 0, 1}, {1, 2, 3}); }},
      {"mse", {m, randn({3, 4})}, [](Inputs x) { return mse(x[0], x[1]); }},
      {"recompute", {m}, [](Inputs x) { return recompute([x] { return dropout(tanh(x[0]), 0.3); }, x) * x[0]; }},
      {"conv2d", {images, filters, three}, [](Inputs x) { return conv2d(x[0], x[1], x[2], {2, 1}, {1, 2}); }},
      {"conv2d in groups, with no bias", {randn({1, 2, 4, 4}), randn({4, 1, 2, 2})},
       [](Inputs x) { return conv2d(x[0], x[1], {}, 1, 0, 2, 2); }},
      {"conv_relu_pool", {images, filters, three}, [](Inputs x) { return conv_relu_pool(x[0], x[1], x[2], 1); }},
      {"conv_relu_pool with no bias", {randn({1, 2, 3, 4}), filters},
       [](Inputs x) { return conv_relu_pool(x[0], x[1], {}); }},
      {"max_pool2d", {images}, [](Inputs x) { return max_pool2d(x[0], {3, 2}, 2); }},
      {"avg_pool2d", {images}, [](Inputs x) { return avg_pool2d(x[0], 2, 1); }},
      {"padded pooling", {randn({1, 1, 4, 4})},
       [](Inputs x) { return max_pool2d(x[0], 3, 2, 1) * avg_pool2d(x[0], 3, 2, 1); }},
      {"pooling by 2", {randn({1, 1, 4, 4})}, [](Inputs x) { return max_pool2d(x[0], 2) * avg_pool2d(x[0], 2); }},
      {"adaptive_max_pool2d", {images}, [](Inputs x) { return adaptive_max_pool2d(x[0], {3, 4}); }},
      {"adaptive_avg_pool2d", {images}, [](Inputs x) { return adaptive_avg_pool2d(x[0], {3, 7}); }},
      {"attention", {m, cube, randn({3, 2})}, [](Inputs x) { return attention(x[0], x[1], x[2]); }},
      {"layer_norm", {m, four, randn({4})}, [](Inputs x) { return layer_norm(x[0], x[1], x[2]); }},
      {"group_norm", {randn({2, 4, 2}), four, randn({4})}, [](Inputs x) { return group_norm(x[0], 2, x[1], x[2]); }},
      {"batch_norm in training", {cube, three, randn({3})}, [=](Inputs x) { return batch(x, true); }},
      {"batch_norm in eval mode", {cube, three, randn({3})}, [=](Inputs x) { return batch(x, false); }},
      {"segment_weighted_sum", {rows, randn({6, 3})}, [=](Inputs x) { return segment_weighted_sum(x[0], x[1], bags); }},
  };
  // clang-format on
  const std::map<std::string, Variable (*)(V)> pointwise = {
      {"exp", exp},         {"sin", sin}, {"cos", cos},   {"relu", relu}, {"tanh", tanh},
      {"sigmoid", sigmoid}, {"abs", abs}, {"gelu", gelu}, {"silu", silu}, {"softplus", softplus}};
  for (const auto& named : pointwise)
    all.push_back({named.first, {a}, [op = named.second](Inputs x) { return op(x[0]); }});

  const std::map<std::string, Variable (*)(V, const Axes&, bool)> reductions = {
      {"sum", sum}, {"mean", mean}, {"max", max}, {"logsumexp", logsumexp}};
  for (const auto& named : reductions) {
    for (const Axes& axes : {Axes(), Axes(1), Axes{0, -1}}) {
      for (const bool keep : {false, true})
        all.push_back(
            {named.first, {cube}, [=, op = named.second](Inputs x) { return op(x[0], axes, keep); }});
    }
  }
  for (Index axis = 0; axis < 3; ++axis) {
    all.push_back({"softmax", {cube}, [=](Inputs x) { return softmax(x[0], axis); }});
    all.push_back({"log_softmax", {cube}, [=](Inputs x) { return log_softmax(x[0], axis); }});
  }

  const std::map<std::string, Variable (*)(V, const Segments&)> of_segments = {
      {"segment_sum", segment_sum},
      {"segment_max", segment_max},
      {"segment_softmax", segment_softmax},
      {"segment_logsumexp", segment_logsumexp}};
  for (const auto& named : of_segments)
    all.push_back({named.first, {rows}, [=, op = named.second](Inputs x) { return op(x[0], bags); }});
  return all;
}

}  // namespace

TEST_CASE("every op passes gradcheck to the second order") {
  manual_seed(1);
  for (const OpCase& op : every_op()) {
    INFO(op.name);
    CHECK_NOTHROW(gradgradcheck(op.f, op.inputs));
  }
}

// gradcheck lets a function refuse float32, and so cannot show that the built-in ones take it.
TEST_CASE("every op has a third derivative, which is the same in float32") {
  manual_seed(1);
  for (const OpCase& op : every_op()) {
    const auto third = [&](DType dtype, double shift) {
      std::vector<Variable> x;
      x.reserve(op.inputs.size());
      for (const Tensor& input : op.inputs)
        x.push_back(parameter(input.to(dtype) + shift * cos(input.to(dtype))));
      manual_seed(2);
      Variable y = sum(sin(op.f(x) / 2));
      Values orders;
      for (int order = 1; order <= 3; ++order) {  // the slope along cos(input)
        const std::vector<Variable> gradients = grad(y, x);
        y = Tensor::zeros({}, dtype);
        for (std::size_t i = 0; i < x.size(); ++i) y = y + sum(gradients[i] * cos(op.inputs[i].to(dtype)));
        orders.push_back(y.item());
      }
      return orders;
    };
    INFO(op.name);
    const Values exact = third(DType::float64, 0);
    const double numeric = (third(DType::float64, 1e-6)[1] - third(DType::float64, -1e-6)[1]) / 2e-6;
    CHECK(distance(Values{exact[2]}, {numeric}) < 1e-6);
    CHECK(distance(third(DType::float32, 0), exact) < 1e-3);
  }
}

TEST_CASE("pooling takes its windows where PyTorch does") {
  const Tensor row = Tensor::from({1, 1, 1, 5}, {1, 2, 3, 4, 8});
  CHECK(distance(adaptive_avg_pool2d(row, {1, 2}).value(), {2, 5}) < 1e-6);
  CHECK(adaptive_max_pool2d(row, {1, 3}).value().to_vector() == Values{2, 4, 8});
  CHECK(MaxPool2d({1, 3}, 2, {0, 1})(-row).value().to_vector() == Values{-1, -2, -4});
  CHECK(distance(AvgPool2d({1, 3}, 2, {0, 1})(row).value(), {1, 3, 4}) < 1e-6);
  CHECK_THROWS_WITH(max_pool2d(row, 3, 2, 2), Says("at most half the window"));
  CHECK_THROWS_AS(max_pool2d(row, 1, 1, -1), Error);
}

TEST_CASE("segment ops treat each segment alone") {
  const Segments bags({1, 3, 2});
  const Tensor x = vector_of({1, 2, 5, 3, 7, 7});
  CHECK(segment_sum(x, bags).value().to_vector() == Values{1, 10, 14});
  CHECK(segment_max(x, bags).value().to_vector() == Values{1, 5, 7});
  CHECK_THROWS_WITH(segment_sum(x, Segments::single(5)), Says("cover 5 rows"));
}

TEST_CASE("a change of dtype has a gradient, and mixed dtypes are an error that names the op") {
  const Variable x = parameter(vector_of({1, 2})), y = sum(pow(x.to(DType::float64), 3));
  CHECK(y.dtype() == DType::float64);
  sum(grad(y, x)).backward();
  CHECK(x.grad().dtype() == DType::float32);
  CHECK(x.grad().to_vector() == Values{6, 12});

  const Tensor a = Tensor::ones({2, 2}), b = a.to(DType::float64), image = Tensor::ones({2, 2, 4, 4});
  const Tensor filters = Tensor::ones({2, 2, 1, 1}, DType::float64);
  const auto names = [](const std::string& op) { return Says(op + ": mixed dtypes"); };
  CHECK_THROWS_WITH(matmul(a, b), names("matmul"));
  CHECK_THROWS_WITH(linear(a, a, b[0]), names("linear"));
  CHECK_THROWS_WITH(conv2d(image, filters, b[0]), names("conv2d"));
  CHECK_THROWS_WITH(conv_relu_pool(image, filters, b[0]), names("conv2d"));
  CHECK_THROWS_WITH(concat({a, b}), names("concat"));
  CHECK_THROWS_WITH(stack({a, b}), names("stack"));
  CHECK_THROWS_WITH(where(a, a, b), names("where"));
  CHECK_THROWS_WITH(attention(a, a, b), names("attention"));
  CHECK_THROWS_WITH(mse(a, b), names("mse"));
  CHECK_THROWS_WITH(LayerNorm(2)(b), names("layer_norm"));
  CHECK_THROWS_WITH(BatchNorm(2)(b), names("batch_norm"));
  CHECK_THROWS_WITH(GroupNorm(1, 2)(b), names("group_norm"));
  CHECK_THROWS_WITH(scatter_add(a, 0, a, b), names("scatter_add"));
  CHECK_THROWS_WITH(segment_weighted_sum(a, b, Segments::single(2)), names("segment_weighted_sum"));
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
