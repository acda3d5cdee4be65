// The plain definitions of batched products, convolution, attention and layer_norm.
#include <milgrad/tests/catch.hpp>

namespace {

using Operands = std::vector<Variable>;

Tensor item_of(const Tensor& x, Index i) { return reshape(slice(x, 0, i, i + 1), x.shape().without(0)); }

}  // namespace

TEST_CASE("matmul broadcasts its batch axes") {
  manual_seed(1);
  const Tensor a = randn({2, 1, 3, 4}), b = transpose(randn({5, 3, 4}), 0, 1);  // b: [3, 5, 4]
  const Tensor c = matmul(a, transpose(b));
  REQUIRE(c.shape() == Shape{2, 3, 3, 5});
  for (Index i = 0; i < 2; ++i) {
    for (Index j = 0; j < 3; ++j) {
      const Tensor expected = matmul(item_of(item_of(a, i), 0), transpose(item_of(b, j)));
      CHECK(distance(item_of(item_of(c, i), j), expected) < 1e-6);
    }
  }
  CHECK_THROWS_WITH(matmul(randn({2, 3, 4}), randn({3, 4, 5})), Says("matmul: shapes do not broadcast"));

  const auto product = [](const Operands& x) { return matmul(x[0], x[1]); };
  gradcheck(product, {a, transpose(b)});
  gradcheck(product, {randn({2, 3, 4}), randn({4, 2})});
  gradcheck(product, {randn({3, 4}), randn({2, 4, 1})});
}

TEST_CASE("linear takes any number of axes") {
  manual_seed(2);
  const Tensor w = randn({3, 4}), b = randn({3});
  for (const Tensor& x : {randn({4}), transpose(randn({2, 5, 4}), 0, 1)}) {
    CHECK(distance(linear(x, w, b), sum(reshape(x, x.shape().inserting(x.rank() - 1, 1)) * w, -1) + b) <
          1e-6);
    gradcheck([](const Operands& v) { return linear(v[0], v[1], v[2]); }, {x, w, b});
  }
}

TEST_CASE("conv2d with groups and dilation") {
  manual_seed(3);
  const Tensor x = randn({2, 4, 6, 7}), w = randn({6, 2, 2, 2}), b = randn({6});
  Tensor spread = Tensor::zeros({6, 2, 3, 2});  // w, with a row of zeros between its rows
  for (Index row = 0; row < 2; ++row)
    slice(spread, 2, 2 * row, 2 * row + 1).assign(slice(w, 2, row, row + 1));
  const auto group = [&](Index g) {
    return conv2d(slice(x, 1, 2 * g, 2 * g + 2), slice(spread, 0, 3 * g, 3 * g + 3),
                  slice(b, 0, 3 * g, 3 * g + 3), 2, 1);
  };
  CHECK(distance(conv2d(x, w, b, 2, 1, {2, 1}, 2), concat({group(0), group(1)}, 1)) < 1e-5);
  gradcheck([](const Operands& v) { return conv2d(v[0], v[1], v[2], {1, 2}, 1, {2, 3}, 2); }, {x, w, b});
  CHECK_THROWS_WITH(conv2d(x, randn({5, 2, 1, 1}), randn({5}), 1, 0, 1, 2),
                    Says("do not divide into 2 groups"));
  CHECK_THROWS_WITH(conv2d(x, w, b, 1, 0, 6, 2), Says("larger than the padded input"));
}

TEST_CASE("attention weighs the values by the scaled scores") {
  const Tensor q = Tensor::from({1, 4}, {2, 0, 0, 0});
  const Tensor k = Tensor::from({2, 4}, {0, 1, 1, 1, std::log(3), 0, 0, 0});  // weights 1/4 and 3/4
  CHECK(distance(attention(q, k, Tensor::from({2, 1}, {4, 8})).value(), Values{7}) < 1e-6);
  manual_seed(4);
  gradcheck([](const Operands& v) { return attention(transpose(v[0], 0, 1), v[1], v[2]); },
            {randn({3, 2, 4}), randn({2, 5, 4}), randn({5, 3})});
  CHECK_THROWS_WITH(attention(q, k, q), Says("attention: needs q"));
}

TEST_CASE("layer_norm standardises the last axes") {
  const Tensor x = Tensor::from({1, 2, 2}, {1, 3, 1, 3});
  CHECK(distance(layer_norm(x, 3.0).value(), Values{-0.5, 0.5, -0.5, 0.5}) < 1e-6);
  CHECK(distance(layer_norm(x, x, Tensor::ones({1, 2, 2}), 0).value(), Values{0, 4, 0, 4}) < 1e-6);
  manual_seed(5);
  gradcheck([](const Operands& v) { return layer_norm(v[0]); }, {randn({3, 5})});
  gradcheck([](const Operands& v) { return layer_norm(v[0], v[1], v[2]); },
            {randn({2, 3, 4}), randn({3, 4}), randn({3, 4})});
  CHECK_THROWS_WITH(layer_norm(x, Tensor::ones({3}), Tensor::ones({3})), Says("the last axes of the input"));
}
