// Fast float32 against plain float64, for each instruction set of this machine.
#include <milgrad/tests/catch.hpp>

#include <thread>

#include <milgrad/tensor/kernels/simd.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace {

/// Runs `test` with each instruction set and several thread counts. `ran_fast()` tells if that set's code has
/// run.
void for_each_setting(const std::function<void(const std::function<bool()>& ran_fast)>& test) {
  for (const std::string& name : instruction_sets()) {
    for (const int count : {1, 3}) {
      INFO(name << ", threads: " << count);
      set_instruction_set(name);
      set_threads(count);
      manual_seed(count);
      kernels::take_noted_target();
      test([&] { return kernels::take_noted_target() == name; });
    }
  }
  set_instruction_set(instruction_sets().front());
  set_threads(0);
}

Index from_to(Index low, Index high) { return low + generator().below(high - low + 1); }
Tensor as_float64(const Tensor& x) { return x.to(DType::float64); }

/// Small whole numbers: every sum is exact, and ties are common.
Tensor whole_numbers(const Shape& shape) {
  return map(uniform(shape, -2, 3), [](auto v) { return std::floor(v); });
}

/// y, dx, dweight, dbias
std::vector<Tensor> conv_block(std::vector<Tensor> inputs, Size2d padding, DType dtype) {
  const Variable x = parameter(inputs[0].to(dtype)), w = parameter(inputs[1].to(dtype)),
                 b = parameter(inputs[2].to(dtype));
  const Variable y = conv_relu_pool(x, w, b, padding);
  const detail::UseGenerator same_gradient(Random(5));
  y.backward(whole_numbers(y.shape()).to(dtype));
  return {y.value(), x.grad(), w.grad(), b.grad()};
}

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
  for_each_setting([](const auto& ran_fast) {
    for (int trial = 0; trial < 40; ++trial) {
      const Index rows = trial < 4 ? 1 : from_to(1, 45), in = from_to(16, 210), out = from_to(16, 150);
      INFO(rows << " x " << in << " x " << out);
      Tensor x = randn({rows, in});
      const Tensor w = randn({out, in}), b = randn({out}), dy = randn({rows, out});
      if (trial % 5 == 0)
        x.mutable_data<float>()[generator().below(x.count())] = trial % 2 == 0 ? NAN : INFINITY;
      const Tensor y = linear(x, w, b);
      CHECK(ran_fast());
      const Tensor dx = matmul(dy, w);
      CHECK(ran_fast());
      const Tensor dw = matmul(transpose(dy), x);
      CHECK(ran_fast());
      CHECK(distance(y, linear(as_float64(x), as_float64(w), as_float64(b))) < 3e-5);
      CHECK(distance(dx, matmul(as_float64(dy), as_float64(w))) < 3e-5);
      CHECK(distance(dw, matmul(transpose(as_float64(dy)), as_float64(x))) < 3e-5);
    }
  });
}

TEST_CASE("large products stay on BLAS") {
  const Tensor a = randn({300, 310}), b = randn({310, 320});
  kernels::take_noted_target();
  CHECK(distance(matmul(a, b), matmul(as_float64(a), as_float64(b))) < 1e-4);
  CHECK(kernels::take_noted_target().empty());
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
  const auto model = make_model({.model = "gated_attention", .embed = 40, .hidden = 20});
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

TEST_CASE("a steady training step takes no memory from the system") {
  const auto model = make_model({.model = "gated_attention"});
  const Tensor x = randn({6, 1, 28, 28});
  Adam adam(model->parameters());
  std::int64_t after_warm_up = 0;
  for (int step = 0; step < 8; ++step) {
    if (step == 5) after_warm_up = kernels::fresh_blocks();
    adam.zero_grad();
    binary_cross_entropy((*model)(x).logits, {1}).backward();
    adam.step();
  }
  CHECK(after_warm_up > 0);
  CHECK(kernels::fresh_blocks() == after_warm_up);
}

TEST_CASE("the pool covers a range once, from several callers, and passes on exceptions") {
  set_threads(4);
  std::vector<int> visits(2000);
  const auto caller = [&](Index first) {
    for (int round = 0; round < 200; ++round) {
      kernels::parallel_for(1000, 10, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) ++visits[first + i];
      });
    }
  };
  std::thread other(caller, 1000);
  caller(0);
  other.join();
  CHECK(visits == std::vector<int>(2000, 200));
  CHECK_THROWS_WITH(kernels::parallel_jobs(9, [](Index i) { require(i != 5, "job {} failed", i); }),
                    "job 5 failed");
  set_threads(0);
}

#ifdef __SSE2__
TEST_CASE("denormals are flushed in training, on the pool too, and not outside it") {
  const Tensor tiny = Tensor::full({100000}, 1e-37);
  {
    const kernels::FlushDenormals flush;
    CHECK(max(tiny * 1e-3 * 1e30).item() == 0);
  }
  CHECK(max(-(tiny * 1e-3)).item() < 0);
}
#endif
