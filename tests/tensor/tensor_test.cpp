#include <milgrad/tests/catch.hpp>

namespace {

Shape random_shape(Index rank) {
  Shape shape;
  for (Index axis = 0; axis < rank; ++axis) shape.push_back(1 + generator().below(4));
  return shape;
}

/// A tensor of this shape with odd strides: a slice of a transpose of something larger.
Tensor random_view(const Shape& shape) {
  const Index a = generator().below(shape.rank()), b = generator().below(shape.rank());
  Shape stored = shape.with(a, shape[a] + 2);
  std::swap(stored[a], stored[b]);
  return slice(transpose(randn(stored, DType::float64), a, b), a, 1, 1 + shape[a]);
}

}  // namespace

TEST_CASE("views share storage, and clones do not") {
  const Tensor x = Tensor::from({2, 3}, {1, 2, 3, 4, 5, 6}), copy = x.clone();
  slice(transpose(x), 0, 1, 2).assign(Tensor::zeros({}));
  CHECK(x.to_vector() == Values{1, 0, 3, 4, 0, 6});
  CHECK(copy.to_vector() == Values{1, 2, 3, 4, 5, 6});
  CHECK(reshape(transpose(copy), {-1}).to_vector() == Values{1, 4, 2, 5, 3, 6});
  CHECK(stack({copy, x}, -1).at({1, 1, 0}) == 5);
  CHECK(concat({copy, x}, 1).shape().count() == 12);
}

TEST_CASE("a change in place is right when its two sides overlap") {
  Tensor x = Tensor::from({2, 2}, {1, 2, 3, 4});
  x += transpose(x);
  CHECK(x.to_vector() == Values{2, 5, 5, 8});
  CHECK_THROWS_WITH(broadcast_to(x, {3, 2, 2}).assign(x), Says("broadcast view"));
}

TEST_CASE("errors name the op and the shapes") {
  CHECK_THROWS_WITH(matmul(Tensor::ones({10, 800}), Tensor::ones({500, 128})),
                    "matmul: inner dimensions differ: [10, 800] x [500, 128]");
  CHECK_THROWS_WITH(Tensor::ones({2, 3}) + Tensor::ones({2}), "add: shapes do not broadcast: [2, 3] and [2]");
  CHECK_THROWS_WITH(Tensor::ones({2}) * Tensor::ones({2}, DType::float64), Says("mixed dtypes"));
  CHECK_THROWS_WITH(reshape(Tensor::ones({2, 3}), {4, -1}), Says("does not fit"));
  CHECK_THROWS_WITH(sum(Tensor::ones({2}), 1), Says("no axis 1"));
  CHECK_THROWS_WITH(Tensor::zeros({Index{1} << 40, Index{1} << 40}), Says("too large"));
  CHECK_THROWS_WITH(Tensor::zeros({3, 0}), Says("at least 1"));
  CHECK_THROWS_WITH(Tensor() + 1, Says("undefined"));
}

TEST_CASE("broadcasts and reductions of random views match naive loops") {
  manual_seed(3);
  for (int trial = 0; trial < 200; ++trial) {
    const Shape shape = random_shape(1 + generator().below(4));
    const Index axis = generator().below(shape.rank());
    const Tensor a = random_view(shape), b = random_view(shape.with(axis, 1));
    const Tensor difference = a - b, totals = sum(a, axis, true), maxima = max(a, axis, true);
    double worst = 0;
    for (Index i = 0; i < shape.count(); ++i) {
      const Shape at = unravel(i, shape), first = at.with(axis, 0);
      double total = 0, largest = -INFINITY;
      for (Index j = 0; j < shape[axis]; ++j) {
        total += a.at(at.with(axis, j));
        largest = std::max(largest, a.at(at.with(axis, j)));
      }
      worst = std::max(worst, distance(Values{difference.at(at), totals.at(first), maxima.at(first)},
                                       {a.at(at) - b.at(first), total, largest}));
    }
    REQUIRE(worst < 1e-12);
  }
  const Tensor cube = Tensor::from({2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  CHECK(mean(cube, {0, -1}).to_vector() == Values{3.5, 5.5});
}

TEST_CASE("products of random views match naive loops") {
  manual_seed(4);
  for (int trial = 0; trial < 200; ++trial) {
    const Shape sides = random_shape(3);
    const Index m = sides[0], k = sides[1] * (trial % 3 == 0 ? 7 : 1),
                n = sides[2] * (trial % 2 == 0 ? 9 : 1);
    const Tensor a = trial % 7 == 0 ? broadcast_to(random_view({1, k}), {m, k}) : random_view({m, k}),
                 b = random_view({k, n});
    Values expected(m * n);
    for (Index i = 0; i < m * n * k; ++i)
      expected[i / k] += a.at({i / k / n, i % k}) * b.at({i % k, i / k % n});
    REQUIRE(distance(matmul(a, b), expected) < 1e-12);
    REQUIRE(distance(matmul(a.to(DType::float32), transpose(transpose(b).to(DType::float32))), expected) <
            1e-5);
  }
}

TEST_CASE("convolution matches its definition") {
  const Tensor x = randn({2, 3, 6, 7}), w = randn({4, 3, 2, 3}), b = randn({4});
  const Tensor y = conv2d(x, w, b, {2, 1}, {1, 2});
  REQUIRE(y.shape().count() == Shape{2, 4, 4, 9}.count());
  Values expected;
  for (Index i = 0; i < y.count(); ++i) {
    const Shape at = unravel(i, y.shape());
    expected.push_back(b.at({at[1]}));
    for (Index tap = 0; tap < 18; ++tap) {
      const Shape t = unravel(tap, {3, 2, 3});
      const Index row = 2 * at[2] + t[1] - 1, column = at[3] + t[2] - 2;
      if (row >= 0 && row < 6 && column >= 0 && column < 7)
        expected.back() += x.at({at[0], t[0], row, column}) * w.at(t.inserting(0, at[1]));
    }
  }
  CHECK(distance(y, expected) < 1e-5);
}

TEST_CASE("random numbers are SplitMix64's, on any number of threads") {
  CHECK(Random(1234567).bits() == 6457827717110365317U);  // the reference implementation's first output
  const auto draw = [](int count) {
    set_threads(count);
    manual_seed(1);
    return uniform({100001}, -1, 1);
  };
  const Tensor one = draw(1);
  CHECK(distance(draw(3), one) == 0);
  set_threads(0);
  CHECK(distance(Values{mean(one).item(), mean(one * one).item()}, {0, 1.0 / 3}) < 0.01);
  const Tensor normal = randn({50000});
  CHECK(distance(Values{mean(normal).item(), mean(normal * normal).item()}, {0, 1}) < 0.02);
}

TEST_CASE("tensors print through fmt") {
  CHECK(fmt::format("{}", Tensor::from({2, 2}, {1, 2.5, -3, 4})) == "[[1, 2.5],\n [-3, 4]]");
  CHECK(fmt::format("{}", Tensor::ones({100})) == "[1, 1, 1, ..., 1, 1, 1]");
}

TEST_CASE("x[i] and negative bounds give views") {
  const Tensor x = reshape(arange(6), {2, 3});
  CHECK(x[-1].to_vector() == Values{3, 4, 5});
  CHECK(x[1][-3].shape() == Shape{});
  CHECK(slice(x, 1, -2, 3).to_vector() == Values{1, 2, 4, 5});
  CHECK(slice(x, 1, 0, -2).to_vector() == Values{0, 3});
  Tensor column = transpose(x)[1];
  column.assign(vector_of({8, 9}));
  CHECK(x.to_vector() == Values{0, 8, 2, 3, 9, 5});
  STATIC_REQUIRE_FALSE(std::is_assignable_v<decltype(x[0]), Tensor>);
  CHECK_THROWS_WITH(x[2], Says("x[2]: it is outside shape [2, 3]"));
  CHECK_THROWS_WITH(x[-3], Says("outside"));
  CHECK_THROWS_WITH(x[0][0][0], Says("outside"));
  CHECK_THROWS_WITH(slice(x, 1, -4, 3), Says("[-4, 3) is empty or outside"));
  CHECK_THROWS_WITH(slice(x, 1, -1, 0), Says("empty"));
  CHECK_THROWS_WITH(arange(0), Says("at least 1"));
}

TEST_CASE("a vector serves as a shape and as axes") {
  const Tensor x = Tensor::ones(std::vector<Index>{2, 3, 4});
  CHECK(sum(x, std::vector<int>{0, -1}).to_vector() == Values{8, 8, 8});
  CHECK(Shape({2, 3}) == Shape(std::vector<std::size_t>{2, 3}));
}

TEST_CASE("a tensor prints to a stream, and with a format for its numbers") {
  const Tensor x = vector_of({0.5, 2});
  std::ostringstream out;
  out << x << x.shape() << parameter(x);
  CHECK(out.str() == "[0.5, 2][2][0.5, 2] (parameter)");
  CHECK(fmt::format("{:.3f} {:5.1f}", x, 2 * parameter(x)) == "[0.500, 2.000] [  1.0,   4.0] (multiply)");
  CHECK(fmt::format("{:>10}", x) == "  [0.5, 2]");
}

TEST_CASE("linspace, eye, zeros_like, ones_like and allclose") {
  CHECK(linspace(1, -1, 5).to_vector() == Values{1, 0.5, 0, -0.5, -1});
  CHECK(linspace(3, 9, 1).item() == 3);
  const Tensor x = eye(2, DType::float64);
  CHECK((x + ones_like(x) + zeros_like(parameter(x))).to_vector() == Values{2, 1, 1, 2});
  CHECK(allclose(x, x * (1 + 5e-6)));
  CHECK_FALSE(allclose(x, x + 5e-6));
  CHECK(allclose(vector_of({HUGE_VAL}), vector_of({HUGE_VAL})));
  CHECK_FALSE(allclose(vector_of({1}), vector_of({HUGE_VAL})));
  CHECK_FALSE(allclose(vector_of({NAN}), vector_of({NAN})));
}
