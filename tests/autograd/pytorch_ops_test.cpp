// The ops of tests/fixtures/make_ops.py, under the same names.
#include <milgrad/tests/catch.hpp>

using V = const Variable&;

namespace {

/// A weight of any shape, out of the list w.
Variable part_of(V w, Index start, const Shape& shape) {
  return reshape(slice(w, 0, start, start + shape.count()), shape);
}

/// Indices of axis 1, with repeats.
Tensor picks_for(V x) {
  Values indices(x.shape().count());
  for (Index i = 0; i < std::ssize(indices); ++i) indices[i] = double(i * i % 4);
  return Tensor::from(x.shape(), indices);
}

Variable first_of(V x, Index axis, Index count = 1) { return slice(x, axis, 0, count); }
Variable as_rows(V x) { return transpose(reshape(x, {x.size(0), 4, -1})); }
Variable as_image(V x) { return reshape(x, {1, 1, 4 * x.size(0), -1}); }

/// Each query sees the keys before it, so the first sees none.
Variable attend_backwards(V q, V kv) {
  const Tensor places = arange(q.size(2));
  return attention(q, kv, kv, places < unsqueeze(places, 1));
}

Variable batch_norm_and_statistics(V x, V w, bool training) {
  const DType dtype = x.value().dtype();
  const Tensor centre = Tensor::from({4}, {0, 1, -1, 2}, dtype),
               spread = Tensor::from({4}, {1, 2, 3, 4}, dtype);
  const Variable y = batch_norm(x, centre, spread, part_of(w, 0, {4}), part_of(w, 4, {4}), training, 0.25);
  return concat({reshape(y, {-1}), Variable(centre), Variable(spread)});
}

Variable multihead_and_weights(V q, V kv, V w) {
  const MultiheadAttention layer(4, 2);
  Index i = 0;
  for (Linear* each : {&layer.query, &layer.key, &layer.value, &layer.output}) {
    each->weight = part_of(w, 16 * i, {4, 4});
    each->bias = part_of(w, 64 + 4 * i++, {4});
  }
  return concat({reshape(layer(q, kv, kv), {-1}), Variable(reshape(layer.weights(q, kv), {-1}))});
}

/// a and b are [N, 4, H, W], and w is a list of 80 numbers.
using OpTable = std::map<std::string, Variable (*)(V a, V b, V w)>;

OpTable differentiable_ops() {
  // clang-format off
  return {
      {"index_select", [](V a, V, V) { return index_select(a, 1, {3, 0, 3}); }},
      {"index_select_last", [](V a, V, V) { return index_select(a, -1, Tensor::zeros({2})); }},
      {"gather", [](V a, V, V) { return gather(a, 1, picks_for(a)); }},
      {"gather_fewer", [](V a, V, V) {
         return gather(a, 1, first_of(first_of(first_of(picks_for(a), 0), 1, 3), 2).value()); }},
      {"scatter_add", [](V a, V b, V) { return scatter_add(a, 1, picks_for(b), b); }},
      {"topk", [](V a, V, V) { return topk(a, 3, 1).values; }},
      {"topk_smallest", [](V a, V, V) { return topk(a, 2, 1, false).values; }},
      {"sort", [](V a, V, V) { return sort(a).values; }},
      {"where", [](V a, V b, V w) { return where(a > b, a, part_of(w, 0, {4, 1, 1})); }},
      {"where_number", [](V a, V b, V) { return where(first_of(b, 0) >= 0, 2, a); }},
      {"maximum", [](V a, V b, V) { return maximum(a, first_of(b, 0)); }},
      {"minimum", [](V a, V b, V) { return minimum(a, b); }},
      {"min", [](V a, V, V) { return min(a, 1); }},
      {"clamp", [](V a, V, V) { return clamp(a, -1, 0.5); }},
      {"abs", [](V a, V, V) { return abs(a); }},
      {"cumsum", [](V a, V, V) { return cumsum(cumsum(a, 1), -1); }},
      {"logcumsumexp", [](V a, V b, V) { return logcumsumexp(10 * a, 1) + logcumsumexp(b, 0); }},
      {"var", [](V a, V, V) { return var(a, {0, 1}); }},
      {"var_uncorrected", [](V a, V, V) { return var(a, -1, {.correction = 0, .keep = true}); }},
      {"permute", [](V a, V, V) { return permute(a, {2, 0, -1, 1}); }},
      {"squeeze", [](V a, V, V) { return squeeze(a, 2); }},
      {"squeeze_all", [](V a, V, V) { return squeeze(first_of(a, 1)); }},
      {"unsqueeze", [](V a, V, V) { return unsqueeze(unsqueeze(a, -1), 1); }},
      {"split", [](V a, V, V) { return split(a, 3, 1)[1] * split(a, {1, 2, 1}, 1)[1]; }},
      {"pad", [](V a, V, V) { return pad(pad(a, 2, 1, 0, 7), 1, 0, 1, 7); }},
      {"gelu", [](V a, V, V) { return GELU()(3 * a); }},
      {"silu", [](V a, V, V) { return SiLU()(3 * a); }},
      {"leaky_relu", [](V a, V, V) { return LeakyReLU(0.2)(a); }},
      {"softplus", [](V a, V, V) { return Softplus()(30 * a); }},
      {"mse", [](V a, V b, V) { return mse(a, b); }},
      {"matmul", [](V a, V b, V) { return matmul(first_of(a, 1), transpose(squeeze(first_of(b, 0), 0))); }},
      {"linear", [](V a, V, V w) {
         return linear(transpose(a, 1, 3), part_of(w, 0, {3, 4}), part_of(w, 12, {3})); }},
      {"conv2d", [](V a, V, V w) {
         return conv2d(a, part_of(w, 0, {6, 2, 2, 2}), part_of(w, 48, {6}), {2, 1}, 1, {1, 2}, 2); }},
      {"attention", [](V a, V b, V) { return attention(as_rows(a), as_rows(b), first_of(as_rows(a * b), 2, 3)); }},
      {"layer_norm", [](V a, V, V w) { return layer_norm(as_rows(a), part_of(w, 0, {4}), part_of(w, 4, {4})); }},
      {"group_norm", [](V a, V, V w) { return group_norm(a, 2, part_of(w, 0, {4}), part_of(w, 4, {4})); }},
      {"flatten", [](V a, V, V) { return flatten(a, 1, 2); }},
      {"flatten_all", [](V a, V, V) { return flatten(transpose(a)); }},
      {"flip", [](V a, V, V) { return flip(a, {1, -1}); }},
      {"clamp_min", [](V a, V, V) { return clamp(a, {.min = 0.25}); }},
      {"clamp_max", [](V a, V, V) { return clamp(a, {.max = 0.25}); }},
      {"norm", [](V a, V, V) { return norm(a, 2, -1, true); }},
      {"norm_1", [](V a, V, V) { return norm(a, 1, {0, 1}); }},
      {"norm_3", [](V a, V, V) { return norm(a, 3); }},
      {"normalize", [](V a, V, V) { return normalize(a + 2); }},
      {"masked_fill", [](V a, V b, V) { return masked_fill(a, first_of(b, 0) > 0, 7); }},
      {"steps", [](V a, V b, V) { return a * sign(b) + floor(3 * a); }},
      {"erf", [](V a, V, V) { return erf(a); }},
      {"log1p", [](V a, V, V) { return log1p(a * a); }},
      {"nearest", [](V a, V, V) { return interpolate(first_of(a, 1), {5, 3}); }},
      {"bilinear", [](V a, V, V) { return interpolate(as_image(a), {3, 7}, {.mode = "bilinear"}); }},
      {"bicubic", [](V a, V, V) { return interpolate(as_image(a), {3, 7}, {.mode = "bicubic"}); }},
      {"bilinear_antialias", [](V a, V, V) { return interpolate(as_image(a), {3, 7}, {"bilinear", true}); }},
      {"bicubic_antialias", [](V a, V, V) { return interpolate(as_image(a), {3, 7}, {"bicubic", true}); }},
      {"max_pool2d_padded", [](V a, V, V) { return MaxPool2d(3, {.stride = 2, .padding = 1})(a); }},
      {"attention_masked", [](V a, V b, V) { return attend_backwards(as_image(a), as_image(b)); }},
      {"batch_norm_eval", [](V a, V, V w) { return batch_norm_and_statistics(a, w, false); }},
  };
  // clang-format on
}

/// Those with an output that has no gradient.
OpTable other_ops() {
  // clang-format off
  return {
      {"topk_values", [](V a, V, V) -> Variable { return topk(a.value(), 3, 1).values; }},
      {"sort_indices", [](V a, V, V) -> Variable { return sort(a, 1, true).indices; }},
      {"argmax", [](V a, V, V) -> Variable { return argmax(a, 1); }},
      {"argmax_flat", [](V a, V, V) -> Variable { return argmax(a); }},
      {"comparisons", [](V a, V b, V) -> Variable {
         return (a < b) + 2 * (a <= b.value()) + 4 * (a > 0) + 8 * (1 >= b) + 16 * (a == b) + 32 * (a != 0); }},
      {"batch_norm", [](V a, V b, V w) { return batch_norm_and_statistics(concat({a, b}), w, true); }},
      {"multihead", [](V a, V b, V w) { return multihead_and_weights(first_of(as_rows(a), 1), as_rows(b), w); }},
  };
  // clang-format on
}

/// The same numbers, with an offset, gaps between them, and the axes in another order in memory.
Tensor scattered(const Tensor& x) {
  if (x.rank() == 0) return x;
  const Tensor turned = transpose(x, 0, -1);
  const Tensor spaced = concat({turned * NAN, turned}, -1);
  return transpose(slice(spaced, -1, x.size(0), 2 * x.size(0)), 0, -1);
}

Tensor cosines_like(const Tensor& y) {
  Values values(y.count());
  for (Index i = 0; i < y.count(); ++i) values[i] = std::cos(double(i));
  return Tensor::from(y.shape(), values, y.dtype());
}

}  // namespace

TEST_CASE("ops agree with PyTorch, with ties, axes of size one and scattered inputs") {
  const NamedTensors expected = load_safetensors(fixture("ops.safetensors")).tensors;
  const std::string sample = GENERATE("random", "ties", "thin");
  const DType dtype = GENERATE(DType::float32, DType::float64);
  const bool scatter = GENERATE(false, true);
  const double tolerance = dtype == DType::float32 ? 1e-4 : 2e-7;  // the fixture is rounded to float32
  const auto arranged = [&](const Tensor& x) { return scatter ? scattered(x.to(dtype)) : x.to(dtype); };
  const std::vector<Tensor> both = split(expected.at(sample), 1);
  OpTable ops = differentiable_ops();
  ops.merge(other_ops());
  for (const auto& [name, op] : ops) {
    const std::string key = sample + "." + name;
    INFO(key << " in " << name_of(dtype) << (scatter ? ", scattered" : ""));
    const std::vector<Variable> x = {parameter(arranged(squeeze(both[0], 0))),
                                     parameter(arranged(squeeze(both[1], 0))),
                                     parameter(arranged(expected.at("w")))};
    const Variable y = op(x[0], x[1], x[2]);
    CHECK(distance(y.value(), expected.at(key)) < tolerance);
    REQUIRE(y.requires_grad() == expected.contains(key + ".grad"));
    if (!y.requires_grad()) continue;
    y.backward(cosines_like(y.value()));
    std::vector<Tensor> gradients;
    for (const Variable& input : x) {
      if (input.grad().defined()) gradients.push_back(reshape(input.grad(), {-1}));
    }
    CHECK(distance(concat(gradients), expected.at(key + ".grad")) < tolerance);
  }
}

TEST_CASE("the ops that are compared with PyTorch pass gradgradcheck") {
  manual_seed(2);
  const Tensor a = randn({2, 4, 1, 2}), b = randn({2, 4, 1, 2}), w = randn({54});
  for (const auto& [name, op] : differentiable_ops()) {
    INFO(name);
    CHECK_NOTHROW(gradgradcheck(op, a, b, w));
  }
}
