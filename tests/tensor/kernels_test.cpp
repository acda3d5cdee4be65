// Fast float32 against plain float64, for each instruction set of this machine.
#include <milgrad/tests/tensor/settings.hpp>

#include <milgrad/tensor/kernels/tiles.hpp>

namespace {

/// y, dx, dweight, dbias
std::vector<Tensor> conv_block(std::vector<Tensor> inputs, Size2d padding, DType dtype) {
  const Variable x = parameter(inputs[0].to(dtype)), w = parameter(inputs[1].to(dtype)),
                 b = parameter(inputs[2].to(dtype));
  const Variable y = conv_relu_pool(x, w, b, padding);
  const UseGenerator same_gradient(Random(5));
  y.backward(whole_numbers(y.shape()).to(dtype));
  return {y.value(), x.grad(), w.grad(), b.grad()};
}

Tensor by_columns(const Tensor& x) { return transpose(transpose(x).contiguous()); }

}  // namespace

TEST_CASE("activations match the standard library over +-1000, infinities and NaN") {
  Values sweep = {NAN, INFINITY, -INFINITY, 0, 1e-20, -1e-20, 1e30, -1e30};
  for (int i = -8000; i <= 8000; ++i) sweep.push_back(i / 8.0);
  sweep.push_back(NAN);
  const Tensor x = vector_of(sweep);
  for_each_setting([&](const auto& ran_fast) {
    for (Tensor (*f)(const Tensor&) :
         std::initializer_list<Tensor (*)(const Tensor&)>{relu, tanh, sigmoid, exp}) {
      const Values got = f(x).to_vector(), expected = f(as_float64(x)).to(DType::float32).to_vector();
      CHECK(ran_fast());
      CHECK(distance(got, expected) < 1e-6);
      double worst_ratio = 0;  // small results must be right to their own last digits too
      for (std::size_t i = 0; i < got.size(); ++i) {
        if (std::isfinite(expected[i]) && std::abs(expected[i]) > 1e-37)
          worst_ratio = std::max(worst_ratio, std::abs(got[i] / expected[i] - 1));
      }
      CHECK(worst_ratio < 2e-6);
    }
    for (Index size = 1; size < 35; ++size) {
      const Tensor short_one = randn({size});
      CHECK(distance(tanh(short_one), tanh(as_float64(short_one))) < 1e-6);
    }
  });
}

TEST_CASE("thin products match BLAS") {
  // Each way to read the operands, and each way to cut the work: small ones stay on one thread.
  std::vector<Shape> sizes = {{1, 300, 310},  {9, 410, 500}, {700, 300, 7},  {700, 5, 300}, {61, 530, 256},
                              {300, 64, 290}, {700, 300, 3}, {33, 512, 400}, {2, 512, 300}, {1, 1, 1}};
  manual_seed(1);
  for (int i = 0; i < 25; ++i) sizes.push_back({from_to(1, 45), from_to(1, 110), from_to(1, 90)});
  for_each_setting([&](const auto& ran_fast) {
    for (const Shape& size : sizes) {
      const Index rows = size[0], in = size[1], out = size[2];
      INFO(to_string(size));
      Tensor x = whole_numbers({rows, in});
      const Tensor w = whole_numbers({out, in}), b = whole_numbers({out}), dy = whole_numbers({rows, out});
      if (in % 3 == 0) x.mutable_data<float>()[generator().below(x.count())] = in % 2 == 0 ? NAN : INFINITY;
      const std::vector<std::array<Tensor, 2>> pairs = {
          {dy, w}, {transpose(dy), x}, {transpose(w), transpose(dy)}};
      for (const auto& [left, right] : pairs) {
        const Tensor got = matmul(left, right);
        CHECK(ran_fast());
        CHECK(same(got, matmul(as_float64(left), as_float64(right))));
      }
      const Tensor expected = linear(as_float64(x), as_float64(w), as_float64(b));
      CHECK(same(linear(x, w, b), expected));
      // Stored by columns, the operands are cut along the sums, and only one piece may add the bias.
      CHECK(same(linear(by_columns(x), by_columns(w), b), expected));
    }
  });
}

TEST_CASE("BLAS is right for each layout of the operands") {
  manual_seed(1);
  const Tensor a = whole_numbers({20, 25}), b = whole_numbers({25, 40});
  const Tensor expected = sum(reshape(a, {20, 25, 1}) * b, 1);
  set_reference_kernels(true);
  for (const Tensor& left : {a, by_columns(a)}) {
    for (const Tensor& right : {b, by_columns(b)}) CHECK(same(matmul(left, right), expected));
  }
  set_reference_kernels(false);
}

TEST_CASE("large products match BLAS, for each layout and with zeros on either side") {
  manual_seed(1);
  // They are cut by rows, by columns and by terms, and the second has more columns than one block.
  for (const Shape& size : {Shape{400, 390, 200}, Shape{193, 194, 1030}, Shape{200, 1100, 210}}) {
    const Tensor dense_x = whole_numbers({size[0], size[1]}), dense_w = whole_numbers({size[2], size[1]});
    const Tensor b = whole_numbers({size[2]});
    for (const auto& pair : {std::array{relu(dense_x), dense_w}, std::array{dense_x, relu(dense_w)}}) {
      const Tensor &x = pair[0], &w = pair[1], expected = linear(as_float64(x), as_float64(w), {});
      for_each_setting([&](const auto& ran_fast) {
        INFO(to_string(size));
        const Tensor got = linear(x, w, b);
        CHECK(ran_fast() == (kernels::vector_width() >= 8));
        CHECK(max(got - b != expected.to(DType::float32)).item() == 0);
        CHECK(max(linear(by_columns(x), by_columns(w), {}) != expected.to(DType::float32)).item() == 0);
      });
    }
  }
}

TEST_CASE("skipping zeros changes no bit, and 0 times infinity is still NaN") {
  for_each_setting([](const auto&) {
    for (const Shape& size : {Shape{40, 64, 128}, Shape{33, 203, 301}, Shape{70, 800, 140}}) {
      INFO(to_string(size));
      Tensor x = relu(randn({size[0], size[1]}) - 0.3), w = randn({size[2], size[1]});
      x.mutable_data<float>()[generator().below(x.count())] = NAN;
      w.mutable_data<float>()[generator().below(w.count())] = INFINITY;
      const Tensor b = randn({size[2]});
      // Among many rows with no zero, the same rows go through the dense tiles.
      const Tensor among_dense = concat({x, randn({3 * size[0], size[1]})});
      const Tensor got = linear(Variable(x), w, b).value();
      CHECK(same(got, slice(linear(Variable(among_dense), w, b).value(), 0, 0, size[0])));
      CHECK(distance(got, linear(as_float64(x), as_float64(w), as_float64(b))) < 1e-4);
    }
  });
}

TEST_CASE("the fused convolution matches the composition, with ties too") {
  for_each_setting([](const auto& ran_fast) {
    for (int trial = 0; trial < 30; ++trial) {
      const Index channels = trial % 10 == 0 ? 21 : from_to(1, 7), filters = from_to(1, 13);
      const Size2d kernel(from_to(1, 5), from_to(1, 5)), padding(from_to(0, 2), from_to(0, 3));
      const Shape x = {from_to(1, 4), channels, kernel.height + from_to(1, 12),
                       kernel.width + from_to(1, 14)};
      const Shape w = {filters, channels, kernel.height, kernel.width};
      INFO(fmt::format("{} * {}, padding {} {}", x, w, padding.height, padding.width));
      const bool ties = trial % 2 == 0;
      const auto draw = [&](const Shape& shape) { return ties ? whole_numbers(shape) : randn(shape); };
      const std::vector<Tensor> inputs = {draw(x), draw(w), draw({filters})};
      const std::vector<Tensor> got = conv_block(inputs, padding, DType::float32);
      CHECK(ran_fast());
      const std::vector<Tensor> expected = conv_block(inputs, padding, DType::float64);
      for (int i = 0; i < 4; ++i) CHECK(distance(got[i], expected[i]) <= (ties ? 0 : 1e-4));
    }
  });
}

TEST_CASE("the fused convolution by Winograd matches the composition") {
  for_each_setting([](const auto& ran_fast) {
    for (int trial = 0; trial < 12; ++trial) {
      const Index side = trial % 2 == 0 ? 3 : 5, channels = from_to(12, 17), filters = from_to(12, 19);
      const Size2d padding(from_to(0, 2), from_to(0, 2));
      const Shape x = {from_to(1, 6), channels, side + from_to(1, 9), side + from_to(1, 12)};
      INFO(fmt::format("{} * {} of {}, padding {} {}", x, filters, side, padding.height, padding.width));
      const bool ties = trial % 4 < 2;
      const auto draw = [&](const Shape& shape) { return ties ? whole_numbers(shape) : randn(shape) / 4; };
      std::vector<Tensor> inputs = {draw(x), draw({filters, channels, side, side}), draw({filters})};
      const std::vector<Tensor> got = conv_block(inputs, padding, DType::float32);
      CHECK(ran_fast());
      const std::vector<Tensor> expected = conv_block(inputs, padding, DType::float64);
      for (int i = 0; i < 4; ++i) CHECK(distance(got[i], expected[i]) <= (ties ? 0 : 1e-4));

      // The transforms would spread a NaN over its square, and turn an infinity into NaN.
      inputs[0].mutable_data<float>()[generator().below(x.count())] = trial % 3 == 0 ? NAN : INFINITY;
      CHECK(distance(conv_block(inputs, padding, DType::float32)[0],
                     conv_block(inputs, padding, DType::float64)[0]) < 1e-4);
    }
  });
}

TEST_CASE("the fused convolution keeps a NaN in any position") {
  for_each_setting([](const auto& ran_fast) {
    for (Index position = 0; position < 36; ++position) {
      std::vector<Tensor> inputs = {randn({1, 1, 6, 6}), randn({2, 1, 3, 3}), randn({2})};
      inputs[0].mutable_data<float>()[position] = NAN;
      const std::vector<Tensor> got = conv_block(inputs, 0, DType::float32);
      CHECK(ran_fast());
      CHECK_FALSE(all_finite(got[0]));
      CHECK(distance(got[0], conv_block(inputs, 0, DType::float64)[0]) < 1e-5);
    }
  });
}

TEST_CASE("Adam in one pass matches the plain update") {
  for_each_setting([](const auto& ran_fast) {
    for (const Index size : {1, 17, 333, 30001}) {
      const Tensor start = randn({size});
      const Variable fast = parameter(start.clone()), plain = parameter(as_float64(start));
      Adam adam({fast, plain}, {.lr = 0.01, .weight_decay = 0.1});
      AdamW adamw({fast, plain}, {.lr = 0.01, .weight_decay = 0.1});
      for (int step = 0; step < 6; ++step) {
        Tensor gradient = randn({size}) + 3;
        if (step == 5 && size > 1) gradient.mutable_data<float>()[size / 2] = NAN;
        adam.zero_grad();
        fast.backward(gradient);
        plain.backward(as_float64(gradient));
        (step % 2 == 0 ? adam : adamw).step();
        CHECK(ran_fast());
      }
      CHECK(distance(fast.value(), plain.value()) < 1e-6);
    }
  });
}

TEST_CASE("with reference kernels no fast kernel runs, and the result is the same") {
  manual_seed(1);
  const auto model = build_mil_model({.model = "gated_attention", .embed = 40, .hidden = 20});
  const Tensor x = randn({3, 1, 28, 28});
  const auto gradients = [&] {
    binary_cross_entropy((*model)(x).logits, {1}).backward();
    return gradients_of(*model);
  };
  const NamedTensors fast = gradients();
  CHECK_FALSE(kernels::take_noted_target().empty());
  set_reference_kernels(true);
  CHECK(distance(gradients(), fast) < 1e-5);
  CHECK(kernels_name() == "reference");
  set_reference_kernels(false);
  CHECK(kernels::take_noted_target().empty());
}
