#include <milgrad/apps/cli/commands/bench_networks.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/attention.hpp>
#include <milgrad/autograd/ops/layer_norm.hpp>
#include <milgrad/autograd/ops/rearrange.hpp>
#include <milgrad/autograd/ops/reductions.hpp>

namespace milgrad::app {
namespace {

struct BenchResidual : Layer {
  BenchResidual(Index in, Index out, Index stride)
      : first(add_module("first", Conv2d(in, out, 3, stride, 1))),
        second(add_module("second", Conv2d(out, out, 3, 1, 1))),
        skip(add_module("skip", Conv2d(in, out, 1, stride))) {}
  Variable forward(const Variable& x) const override { return relu(second(relu(first(x))) + skip(x)); }
  Conv2d &first, &second, &skip;
};

/// A transformer block, of `layer_norm` and `attention` if fused, or else of small ops.
struct BenchBlock : Layer {
  static constexpr Index width = 256, heads = 4, head = width / heads;

  explicit BenchBlock(bool is_fused)
      : qkv(add_module("qkv", Linear(width, 3 * width))),
        out(add_module("out", Linear(width, width))),
        up(add_module("up", Linear(width, 2 * width))),
        down(add_module("down", Linear(2 * width, width))),
        fused(is_fused) {}

  Variable forward(const Variable& x) const override {
    const Variable mixed = x + out(attend(qkv(standardised(x))));
    return mixed + down(relu(up(standardised(mixed))));
  }

  Variable standardised(const Variable& x) const {
    if (fused) return layer_norm(x);
    const Variable centred = x - mean(x, 1, true);
    return centred / sqrt(mean(centred * centred, 1, true) + 1e-5);
  }

  /// [rows, 3 width] -> [rows, width]
  Variable attend(const Variable& all) const {
    if (fused) {
      const Variable by_head = transpose(reshape(all, {-1, 3 * heads, head}), 0, 1);
      const auto part = [&](Index i) { return slice(by_head, 0, i * heads, (i + 1) * heads); };
      return reshape(transpose(attention(part(0), part(1), part(2)), 0, 1), {-1, width});
    }
    std::vector<Variable> results;
    for (Index at = 0; at < width; at += head) {
      const auto part = [&](Index i) { return slice(all, 1, i * width + at, i * width + at + head); };
      results.push_back(matmul(softmax(matmul(part(0), transpose(part(1))) / std::sqrt(head), 1), part(2)));
    }
    return concat(results, 1);
  }

  Linear &qkv, &out, &up, &down;
  bool fused;
};

}  // namespace

std::optional<BenchNetwork> bench_network(const std::string& name) {
  Sequential net;
  if (name == "resnet") {
    net.add(Conv2d(3, 32, 3, 1, 1), ReLU(), BenchResidual(32, 32, 1), BenchResidual(32, 64, 2),
            BenchResidual(64, 128, 2));
    net.add(AdaptiveAvgPool2d(1), Flatten(), Linear(128, 10));
    return BenchNetwork{net, {32, 3, 32, 32}, 5};
  }
  if (name == "lenet-tanh") {
    net.add(Conv2d(1, 20, 5), Tanh(), AvgPool2d(2), Conv2d(20, 48, 5), Tanh(), AvgPool2d(2));
    net.add(Flatten(), Linear(16 * 48, 500), Tanh(), Linear(500, 10));
    return BenchNetwork{net, {32, 1, 28, 28}, 30};
  }
  if (name == "transformer" || name == "transformer-fused") {
    const bool fused = name == "transformer-fused";
    net.add(Linear(384, BenchBlock::width), BenchBlock(fused), BenchBlock(fused),
            Linear(BenchBlock::width, 10));
    return BenchNetwork{net, {1024, 384}, 4};
  }
  if (name != "mlp") return std::nullopt;
  net.add(Linear(784, 512), ReLU(), Dropout(0.2), Linear(512, 512), ReLU(), Dropout(0.2), Linear(512, 10));
  return BenchNetwork{net, {128, 784}, 60};
}

}  // namespace milgrad::app
