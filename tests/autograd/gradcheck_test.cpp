// Ops with the faults that users make, and right ones that are hard to check.
#include <milgrad/tests/catch.hpp>

using V = const Variable&;

namespace {

using OfTensor = std::function<Tensor(const Tensor&)>;

/// a b, by a loop that takes both for contiguous.
Tensor raw_product(const Tensor& a, const Tensor& b) {
  Tensor c = Tensor::empty(a.shape(), a.dtype());
  with_dtype(a.dtype(), [&]<class T>(T) {
    std::transform(a.data<T>(), a.data<T>() + a.count(), b.data<T>(), c.mutable_data<T>(), std::multiplies());
  });
  return c;
}

Variable raw_square(V x) {
  return record_op(
      "raw_square", raw_product(x.value(), x.value()), {x},
      [x = x.value()](const Tensor& dy, InputGrads& grads) { grads.add(0, 2 * raw_product(x, dy)); });
}

/// Checks an op with this forward and this backward. Unlike a derivative for Tensors alone, it gets dy as it
/// comes.
void check_op(const OfTensor& forward, const OfTensor& backward, const Shape& shape = {3, 4}) {
  const auto derivative = [backward](const auto& dy, auto& grads) {
    grads.add(0, backward(Variable(dy).value()));
  };
  gradcheck([&](V x) { return record_op("mine", forward(x.value()), {x}, derivative); }, randn(shape));
}

Tensor copied(const Tensor& x) { return x.clone(); }
Tensor copied_raw(const Tensor& x) { return raw_product(x, Tensor::ones(x.shape(), x.dtype())); }
Tensor wrong_for_stride_0(const Tensor& x) {
  return std::ranges::count(x.strides(), 0) > 0 ? 2 * x : x.clone();
}
Tensor wrong_in_float32(const Tensor& x) { return x.dtype() == DType::float32 ? 1.02 * x : x.clone(); }

}  // namespace

TEST_CASE("a derivative for Tensors alone gets a contiguous dy") {
  const Variable x = parameter(Tensor::from({2, 2}, {1, 2, 3, 4}));
  sum(raw_square(x)).backward();
  CHECK(x.grad().to_vector() == Values{2, 4, 6, 8});
  CHECK(grad(sum(raw_square(x)), x).value().to_vector() == Values{2, 4, 6, 8});
  x.zero_grad();
  transpose(raw_square(x)).backward(Tensor::from({2, 2}, {0, 1, 0, 0}));
  CHECK(x.grad().to_vector() == Values{0, 0, 6, 0});
}

TEST_CASE("gradcheck finds a fault that depends on the layout") {
  CHECK_NOTHROW(check_op(copied, copied));
  for (const Shape& shape : {Shape{3, 4}, Shape{5}, Shape{1, 2, 1}}) {
    CHECK_THROWS_WITH(gradcheck(raw_square, randn(shape)), Says("with strided inputs, the output is off"));
    CHECK_THROWS_WITH(check_op(copied, copied_raw, shape),
                      Says("with a strided dy, the gradient of input 0"));
    CHECK_THROWS_WITH(check_op(wrong_for_stride_0, copied, shape), Says("with broadcast inputs"));
    CHECK_THROWS_WITH(check_op(copied, wrong_for_stride_0, shape), Says("with a broadcast dy"));
  }
}

TEST_CASE("gradcheck finds a backward that is wrong for a negative dy") {
  for (const Shape& shape : {Shape{3, 4}, Shape{}})
    CHECK_THROWS_WITH(check_op(
                          copied, [](const Tensor& dy) { return abs(dy); }, shape),
                      Says("dy has negative elements"));
}

TEST_CASE("gradcheck finds a wrong slope that is small") {
  for (const double slope : {1e-6, 1e-12}) {
    const auto scaled = [](double factor) { return [=](const Tensor& x) { return factor * x; }; };
    CHECK_NOTHROW(check_op(scaled(slope), scaled(slope)));
    for (const double wrong : {0.0, 1.01 * slope})
      CHECK_THROWS_WITH(check_op(scaled(slope), scaled(wrong)), Says("the slope is small"));
  }
}

TEST_CASE("gradcheck finds a fault in float32 alone") {
  CHECK_THROWS_WITH(check_op(wrong_in_float32, copied), Says("with float32, the output is off"));
  CHECK_THROWS_WITH(check_op(copied, wrong_in_float32), Says("with float32, the gradient of input 0"));
  CHECK_THROWS_WITH(check_op(copied, [](const Tensor& dy) { return dy.to(DType::float64); }),
                    Says("with float32: mine: backward gives input 0 a gradient of float64"));
}

TEST_CASE("gradgradcheck finds a saved tensor that was taken for a constant") {
  const auto forgetful = [](V x) {
    const Tensor y = exp(x.value());
    return record_op("exp", y, {x},
                     [y](const auto& dy, auto& grads) { grads.add(0, dy * grads.constant(y)); });
  };
  CHECK_NOTHROW(gradcheck(forgetful, randn({3})));
  CHECK_THROWS_WITH(gradgradcheck(forgetful, randn({3})), Says("second derivative: input 0"));
  const auto two_faced = [](V x) {
    return record_op("copy", x.value(), {x}, []<class T>(const T& dy, auto& grads) {
      grads.add(0, dy * (std::same_as<T, Tensor> ? 1 : 2));
    });
  };
  CHECK_THROWS_WITH(gradgradcheck(two_faced, randn({3})), Says("grad and backward differ"));
}

TEST_CASE("gradcheck passes right functions whose slopes drown in rounding") {
  const std::vector<std::function<Variable(V)>> right = {
      [](V x) { return sum(softmax(x, 0)) - 1; }, [](V x) { return mean(layer_norm(x)); },
      [](V x) { return (x + 10) - x - 10; },      [](V x) { return sigmoid(x + 25) - 1; },
      [](V x) { return tanh(10 * x); },           [](V x) { return 1 + 1e-9 * x; },
      [](V x) { return exp(10 * x - 30); },       [](V x) { return log_softmax(20 * x, 0); }};
  for (int seed = 0; seed < 20; ++seed) {
    manual_seed(seed);
    for (std::size_t i = 0; i < right.size(); ++i) {
      INFO("function " << i << ", seed " << seed);
      CHECK_NOTHROW(gradcheck(right[i], randn({5})));
    }
  }
}

TEST_CASE("gradcheck takes a function with float64 constants, and leaves its parameters alone") {
  const Variable w = parameter(randn({3}, DType::float64)), h = exp(w);
  CHECK_NOTHROW(gradgradcheck([&](V x) { return tanh(h * x); }, randn({3})));
  CHECK_FALSE(w.grad().defined());
  CHECK_NOTHROW(sum(h).backward());
}
