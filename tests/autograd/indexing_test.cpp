// The edges of the ops whose ordinary values are in pytorch_ops_test.cpp.
#include <milgrad/tests/catch.hpp>

namespace {

template <class Axis>
constexpr bool is_an_axis_for_min = requires(Variable x, Axis axis) {
  min(x, axis);
};
static_assert(is_an_axis_for_min<int> && !is_an_axis_for_min<double>);
static_assert(!std::is_constructible_v<bool, decltype(Tensor() == Tensor())>);

}  // namespace

TEST_CASE("indices are checked") {
  const Tensor x = randn({3, 2});
  for (const double wrong : Values{-1, 3, 0.5, NAN, INFINITY}) {
    CHECK_THROWS_WITH(index_select(x, 0, vector_of({wrong})), Says("is not an index of axis 0 of [3, 2]"));
    CHECK_THROWS_WITH(gather(x, 0, Tensor::full({1, 2}, wrong)), Says("gather: "));
    CHECK_THROWS_WITH(scatter_add(x, 0, Tensor::full({3, 2}, wrong), x), Says("scatter_add: "));
  }
  CHECK_THROWS_WITH(index_select(x, 0, Tensor::zeros({2, 2})), Says("must be a list"));
  CHECK_THROWS_WITH(index_select(x, 0, std::vector<Index>()), Says("no indices"));
  CHECK_THROWS_WITH(gather(x, 0, Tensor::zeros({1, 3})), Says("do not fit"));
  CHECK_THROWS_WITH(gather(x, 0, Tensor::zeros({1})), Says("do not fit"));
  CHECK_THROWS_WITH(scatter_add(x, 0, Tensor::zeros({1, 2}), x), Says("the source is [3, 2]"));
  CHECK_THROWS_WITH(topk(x, 0), Says("at least 1"));
  CHECK_THROWS_WITH(argmax(x, 2), Says("argmax: shape [3, 2] has no axis 2"));
}

TEST_CASE("an index beyond 2^24 is exact") {
  const Index odd = (Index{1} << 24) + 1;
  Tensor x = Tensor::empty({odd + 1});
  slice(x, 0, odd - 1, odd + 1).assign(vector_of({1, 2}));
  CHECK(index_select(x, 0, {odd}).item() == 2);
  CHECK_THROWS_WITH(index_select(x, 0, vector_of({double(odd)})), Says("use float64 indices"));
  CHECK(argmax(vector_of({1, 2})).dtype() == DType::float64);
}

TEST_CASE("ranking keeps the order of ties, puts NaN on top, and takes all of a short axis") {
  const Tensor x = vector_of({2, NAN, 2, -INFINITY, NAN});
  CHECK(topk(x, 8).indices.to_vector() == Values{1, 4, 0, 2, 3});
  CHECK(sort(x).indices.to_vector() == Values{3, 0, 2, 1, 4});
  CHECK(argmax(x).item() == 1);
  CHECK(argmax(Tensor::from({1, 3}, {1, 3, 3}), -1, true).shape() == Shape{1, 1});
}

TEST_CASE("a NaN is kept by whatever chooses it, and by nothing else") {
  const Variable x = parameter(vector_of({NAN, 1}));
  for (const Variable& y :
       {maximum(x, 0), maximum(Tensor::zeros({}), x), minimum(x, 0), min(x), clamp(x, 0, 1), abs(x), gelu(x),
        silu(x), leaky_relu(x), softplus(x), logcumsumexp(x, 0)})
    CHECK(std::isnan(y.value().to_vector()[0]));
  const Variable chosen = sum(where(x > 0, x, 5));
  chosen.backward();
  CHECK(chosen.item() == 6);
  CHECK(x.grad().to_vector() == Values{0, 1});
}

TEST_CASE("logcumsumexp holds for huge and for masked inputs") {
  const Variable x = parameter(vector_of({-INFINITY, -INFINITY, 1e6, 1e6, -1e6}));
  const Variable y = logcumsumexp(x, 0);
  y.backward(vector_of({0, 0, 1, 1, 1}));
  CHECK(distance(y.value(), {-INFINITY, -INFINITY, 1e6, 1e6 + std::log(2), 1e6 + std::log(2)}) < 1e-7);
  CHECK(distance(x.grad(), {0, 0, 2, 1, 0}) < 1e-6);
}

TEST_CASE("rearranging, and mse, refuse what makes no sense") {
  const Tensor x = randn({3, 2});
  CHECK_THROWS_WITH(permute(x, {0, -2}), Says("names an axis twice"));
  CHECK_THROWS_WITH(permute(x, {0}), Says("no order"));
  CHECK_THROWS_WITH(unsqueeze(x, 3), Says("cannot gain"));
  CHECK_THROWS_WITH(split(x, {4, -1}), Says("do not make up"));
  CHECK_THROWS_WITH(split(x, 0), Says("at least 1"));
  CHECK_THROWS_WITH(pad(x, 0, -1, 0), Says("cannot add"));
  CHECK_THROWS_WITH(clamp(x, 1, 0), Says("hold no number"));
  CHECK_THROWS_WITH(mse(randn({3}), randn({3, 1})), Says("shapes differ"));
}

TEST_CASE("the standard library's functions of the same names still resolve") {
  using namespace std;
  vector<int> numbers = {3, -1, 2};
  sort(numbers.begin(), numbers.end(), greater<>());
  CHECK(abs(numbers[2]) + min(4, 5) + clamp(9, 0, 2) + min({7, 8}) == 14);
  CHECK(abs(-0.5) == 0.5);
}
