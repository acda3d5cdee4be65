// The fast paths of ordinary ops against their plain definitions in float64, in value and gradient.
#include <milgrad/tests/tensor/settings.hpp>

#include <milgrad/tensor/kernels/winograd.hpp>

namespace {

using Arguments = std::vector<Variable>;
using Function = std::function<Variable(const Arguments&)>;

/// y, and then the gradient of each input.
std::vector<Tensor> value_and_gradients(const Function& f, const std::vector<Tensor>& inputs, DType dtype) {
  Arguments x;
  for (const Tensor& input : inputs) x.push_back(parameter(input.to(dtype)));
  const Variable y = f(x);
  const UseGenerator same_gradient(Random(5));
  y.backward(whole_numbers(y.shape()).to(dtype));
  std::vector<Tensor> results = {y.value()};
  for (const Variable& input : x) results.push_back(input.grad());
  return results;
}

/// With `uses_highway`, it also checks that each instruction set's own code has run.
void check_twin(const Function& f, const std::vector<Tensor>& inputs, double tolerance,
                bool uses_highway = true) {
  INFO("first input: " << to_string(inputs[0].shape()));
  const std::vector<Tensor> expected = value_and_gradients(f, inputs, DType::float64);
  const UseGenerator keep_own_draws(Random(0));
  for_each_setting([&](const auto& ran_fast) {
    const std::vector<Tensor> got = value_and_gradients(f, inputs, DType::float32);
    if (uses_highway) CHECK(ran_fast());
    for (std::size_t i = 0; i < got.size(); ++i) {
      INFO("result " << i);
      CHECK((tolerance == 0 ? same(got[i], expected[i]) : distance(got[i], expected[i]) < tolerance));
    }
  });
}

Tensor with_one(double value, Tensor x) {
  x.mutable_data<float>()[generator().below(x.count())] = float(value);
  return x;
}

}  // namespace

TEST_CASE("the direct convolution matches im2col") {
  manual_seed(1);
  for (int trial = 0; trial < 40; ++trial) {
    const Size2d kernel(from_to(1, 4), from_to(1, 4)), stride(from_to(1, 3), from_to(1, 2));
    const Size2d padding(from_to(0, 2), from_to(0, 2)), dilation(from_to(1, 2), from_to(1, 2));
    const Index groups = from_to(1, 3), channels = from_to(1, 9),
                filters = groups * from_to(1, trial % 4 == 0 ? 70 : 9);
    Tensor x = whole_numbers({from_to(1, 5), groups * channels, from_to(7, 12), from_to(7, 14)});
    if (trial % 5 == 0) x = with_one(NAN, x);
    check_twin(
        [&](const Arguments& v) { return conv2d(v[0], v[1], v[2], stride, padding, dilation, groups); },
        {x, whole_numbers({filters, channels, kernel.height, kernel.width}), whole_numbers({filters})}, 0);
  }
  // Threads share one image, two images, and stacks of small ones.
  for (const Shape& x : {Shape{1, 30, 25, 23}, Shape{2, 30, 19, 17}, Shape{23, 30, 5, 4}}) {
    check_twin([](const Arguments& v) { return conv2d(v[0], v[1], v[2], 1, 1); },
               {whole_numbers(x), with_one(INFINITY, whole_numbers({21, 30, 3, 3})), whole_numbers({21})}, 0);
  }
}

TEST_CASE("Winograd's convolution matches im2col, and declines what is not finite") {
  manual_seed(7);
  for (int trial = 0; trial < 9; ++trial) {
    const Size2d padding(trial % 3, trial / 3);
    const Index channels = from_to(24, 27), filters = trial == 4 ? 70 : from_to(24, 27);
    const Shape shape =
        trial == 0 ? Shape{1, channels, 6, 197} : Shape{7, channels, from_to(10, 11), from_to(12, 13)};
    const Tensor x = whole_numbers(shape), weight = whole_numbers({filters, channels, 3, 3}),
                 bias = whole_numbers({filters});
    const auto convolved = [&](const Arguments& v) { return conv2d(v[0], v[1], v[2], 1, padding); };
    check_twin(convolved, {x, weight, bias}, 0);

    const kernels::Convolution sizes{{shape, weight.shape(), bias.shape(), 1, padding}, shape[0], filters};
    std::vector<float> y(shape[0] * filters * sizes.output.height * sizes.output.width);
    const auto accepts = [&](const Tensor& input) {
      return kernels::winograd::convolve(sizes, input.data<float>(), weight.data<float>(), bias.data<float>(),
                                         y.data());
    };
    CHECK(accepts(x));
    const Tensor spoilt = with_one(trial % 2 == 0 ? INFINITY : NAN, x.clone());
    CHECK_FALSE(accepts(spoilt));
    if (trial < 2) check_twin(convolved, {spoilt, weight, bias}, 0);
  }
}

TEST_CASE("Winograd's convolution with squares of 4 x 4 matches im2col") {
  manual_seed(8);
  for (const Shape& shape : {Shape{7, 25, 16, 17}, Shape{1, 24, 14, 201}}) {
    const Size2d padding(shape[0] == 1 ? 0 : 1, shape[0] == 1 ? 2 : 1);
    // The small factor keeps the weight's gradient near 1, as the tolerance assumes.
    check_twin([&](const Arguments& v) { return conv2d(v[0], v[1], v[2], 1, padding) * 0.02; },
               {randn(shape), randn({27, shape[1], 3, 3}), randn({27})}, 1e-4);
  }
}

TEST_CASE("a convolution with the channels last matches im2col, and keeps that layout") {
  manual_seed(9);
  for (int trial = 0; trial < 20; ++trial) {
    const Size2d kernel(from_to(1, 4), from_to(1, 4)), stride(from_to(1, 3), from_to(1, 2));
    const Size2d padding(from_to(0, 2), from_to(0, 2)), dilation(from_to(1, 2), from_to(1, 2));
    const Index groups = from_to(1, 3), channels = from_to(2, trial % 4 == 1 ? 90 : 9);
    const Index filters = groups * from_to(1, trial % 4 == 0 ? 90 : 9);
    const Tensor x = whole_numbers({from_to(1, 3), groups * channels, from_to(7, 12), from_to(7, 14)});
    check_twin(
        [&](const Arguments& v) {
          return conv2d(channels_last(v[0]), v[1], v[2], stride, padding, dilation, groups);
        },
        {x, whole_numbers({filters, channels, kernel.height, kernel.width}), whole_numbers({filters})}, 0);
  }
  const Tensor y = conv2d(channels_last(randn({2, 3, 5, 5})), randn({4, 3, 2, 2}), {}).value();
  CHECK(permute(y, {0, 2, 3, 1}).is_contiguous());
}

TEST_CASE("Winograd's convolution with the channels last matches im2col, for what is not finite too") {
  manual_seed(10);
  const auto check = [](const Tensor& x, Size2d padding, double tolerance) {
    const Tensor weight = whole_numbers({144, 32, 3, 3}) / 16, bias = whole_numbers({144});
    const Tensor expected = conv2d(as_float64(x), as_float64(weight), as_float64(bias), 1, padding);
    for_each_setting([&](const auto& ran_fast) {
      const Tensor y = conv2d(channels_last(x).value(), weight, bias, 1, padding);
      CHECK((tolerance == 0 ? same(y, expected) : allclose(as_float64(y), expected, 0, tolerance)));
      CHECK(ran_fast());
    });
  };
  check(relu(whole_numbers({5, 32, 7, 9})), 1, 0);  // too small, so it goes the direct way
  check(whole_numbers({2, 32, 14, 13}), {0, 2}, 2e-4);
  check(whole_numbers({1, 32, 28, 44}), 1, 2e-4);
  check(with_one(INFINITY, whole_numbers({1, 32, 12, 12})), 1, 0);
}

TEST_CASE(
    "the ops between convolutions match their plain forms with the channels last, and keep that layout") {
  manual_seed(11);
  const Tensor means = randn({21}), variances = uniform({21}, 0.5, 2), weight = randn({21}),
               bias = randn({21});
  const std::vector<std::function<Variable(const Variable&)>> ops = {
      [](const Variable& x) { return relu(x) + x; }, [](const Variable& x) { return max_pool2d(x, 3, 2, 1); },
      [](const Variable& x) {
        return max_pool2d(x, {1, 4}, {2, 3});
      },
      [&](const Variable& x) {
        return batch_norm(x, means.to(x.dtype()), variances.to(x.dtype()), weight.to(x.dtype()),
                          bias.to(x.dtype()), false);
      }};
  const Tensor x = with_one(NAN, with_one(-INFINITY, randn({2, 21, 9, 14})));
  for (const auto& op : ops) {
    const Tensor expected = op(as_float64(x)).value();
    for_each_setting([&](const auto&) {
      const Tensor y = op(channels_last(x)).value();
      CHECK(distance(y, expected) < 1e-6);
      CHECK(permute(y, {0, 2, 3, 1}).is_contiguous());
    });
    check_twin([&](const Arguments& v) { return op(channels_last(v[0])); }, {x}, 1e-6, false);
  }
}

TEST_CASE("packed weights match the plain product, and follow each change of the weights") {
  manual_seed(12);
  for (const Shape& sizes :
       {Shape{33, 5, 1}, Shape{277, 401, 83}, Shape{40, 801, 650}}) {  // rows, inputs, outputs
    const Tensor x = transpose(whole_numbers({sizes[1], sizes[0]})), bias = whole_numbers({sizes[2]});
    const Tensor both = whole_numbers({2, sizes[2], sizes[1]});
    const auto matches = [&](const Tensor& weight) {
      return same(linear(Variable(x), weight, bias).value(),
                  linear(as_float64(x), as_float64(weight), as_float64(bias)));
    };
    Tensor first = both[0];
    for_each_setting([&](const auto& ran_fast) {
      CHECK(matches(first));
      CHECK(ran_fast());
    });
    CHECK(matches(both[1]));
    CHECK(matches(first));
    const std::shared_ptr<const void> packed = both.storage().derived.value;
    CHECK(matches(first));
    CHECK((packed != nullptr && both.storage().derived.value == packed));
    first.assign(first + 1);
    CHECK(matches(first));
  }
}

TEST_CASE("pooling by 2 x 2 matches the plain windows, with ties and NaN") {
  manual_seed(2);
  for (const Shape& shape : {Shape{1, 1, 2, 2}, Shape{2, 3, 6, 38}, Shape{5, 21, 32, 30}}) {
    const Tensor x = with_one(NAN, with_one(NAN, whole_numbers(shape)));
    check_twin([](const Arguments& v) { return max_pool2d(v[0], 2); }, {x}, 0, false);
    check_twin([](const Arguments& v) { return avg_pool2d(v[0], 2); }, {x}, 0, false);
  }
}

TEST_CASE("sums and maxima match the plain ones along any axes") {
  manual_seed(3);
  for (const Axes& axes : {Axes(), Axes(0), Axes(1), Axes(3), Axes{0, 3}, Axes{1, 2}}) {
    for (const Shape& shape : {Shape{3, 5, 1, 37}, Shape{2, 3, 4, 2}}) {
      const Tensor x = with_one(shape[0] == 3 ? NAN : -INFINITY, whole_numbers(shape));
      check_twin([&](const Arguments& v) { return sum(v[0], axes); }, {x}, 0);
      check_twin([&](const Arguments& v) { return max(v[0], axes); }, {x}, 0);
    }
  }
  const Tensor large = whole_numbers({1201, 131}), marked = with_one(NAN, large.clone());
  for (const Axes& axes : {Axes(), Axes(0), Axes(1)}) {
    check_twin([&](const Arguments& v) { return sum(v[0], axes); }, {large}, 0);
    check_twin([&](const Arguments& v) { return max(v[0], axes); }, {marked}, 0);
  }
  CHECK(sum(vector_of({1e8, 1, -1e8})).item() == 1);
}

TEST_CASE("softmax and layer_norm in one kernel match their compositions") {
  manual_seed(4);
  const Function soft = [](const Arguments& v) { return softmax(v[0], -1); };
  const Function norm = [](const Arguments& v) { return layer_norm(v[0]); };
  for (const Shape& shape : {Shape{3, 1}, Shape{4, 7}, Shape{2, 3, 53}, Shape{25, 2101}}) {
    check_twin(soft, {randn(shape) * 30 + 1e4}, 1e-5);
    check_twin(norm, {randn(shape) + 10}, 1e-5);
  }
  for (const double odd : {NAN, INFINITY, -INFINITY}) {
    check_twin(soft, {with_one(odd, with_one(odd, randn({5, 43})))}, 1e-5);
    check_twin(norm, {with_one(odd, randn({5, 43}))}, 1e-5);
  }
}

TEST_CASE("gelu, silu and softplus in one pass match the standard library") {
  Values sweep = {NAN, INFINITY, -INFINITY, 1e30, -1e30, 1000, -1000, 0.01};
  for (int i = -400; i <= 400; ++i) sweep.push_back(i / 16.0);
  for (Variable (*f)(const Variable&) :
       std::initializer_list<Variable (*)(const Variable&)>{gelu, silu, softplus})
    check_twin([f](const Arguments& v) { return f(v[0]); }, {vector_of(sweep)}, 2e-6);
}

TEST_CASE("attention in blocks matches the whole matrix") {
  manual_seed(5);
  const Function attend = [](const Arguments& v) { return attention(v[0], v[1], v[2]); };
  const Variable x = parameter(randn({3, 2}));
  CHECK_THAT(to_string(attention(x, x, x)), Says("(attention)"));  // one op, and so not the composition
  check_twin(attend, {randn({1, 1}), randn({1, 1}), randn({1, 1})}, 1e-5);
  check_twin(attend, {transpose(randn({5, 3, 7}), 0, 1), randn({2, 1, 19, 7}), randn({19, 2})}, 1e-5);
  check_twin(attend, {randn({2, 140, 17}) * 3, randn({2, 531, 17}), randn({2, 531, 9})}, 5e-5);
  check_twin(attend, {with_one(NAN, randn({3, 4, 5})), randn({3, 6, 5}), randn({3, 6, 2})}, 1e-5);
}

TEST_CASE("standardising in one pass gives the bits of two") {
  const Tensor x = randn({1100, 93}), centre = randn({93}), deviation = uniform({93}, 0.5, 2);
  CHECK(same(detail::standardize(x, centre, deviation), (x - centre) / deviation));
}

TEST_CASE("dropout drops its share, independently, and the same on any threads") {
  const Tensor ones = Tensor::ones({400, 512});
  const auto kept = [&](int thread_count) {
    set_threads(thread_count);
    const Variable x = parameter(ones), y = dropout(x, 0.25);
    y.backward(ones);
    CHECK(same(x.grad(), y.value()));
    return y.value() * 0.75;
  };
  manual_seed(6);
  const Tensor first = kept(1), second = kept(1);
  manual_seed(6);
  CHECK(same(kept(3), first));
  set_threads(0);
  CHECK(std::abs(mean(first).item() - 0.75) < 0.004);
  CHECK(std::abs(mean(first * second).item() - 0.75 * 0.75) < 0.005);
  for (const Index axis : {0, 1}) {
    const Tensor neighbours = slice(first, axis, 0, 399) * slice(first, axis, 1, 400);
    CHECK(std::abs(mean(neighbours).item() - 0.75 * 0.75) < 0.006);
  }
}
