// A new op in one file: stochastic pooling (Zeiler and Fergus, 2013).
#include <milgrad/core.hpp>

using namespace milgrad;

/// Pools 2x2 windows of x >= 0.  x: [N, C, H, W] -> [N, C, H / 2, W / 2]
/// Training: y = one activation, drawn in proportion to its size.  dx = dy there
/// Testing:  y = sum(x^2) / sum(x), the mean of that draw.         dx = dy (2x - y) / sum(x)
Variable stochastic_pool(const Variable& x, bool training) {
  const Tensor windows = reshape(x.value(), {x.size(0), x.size(1), x.size(2) / 2, 2, x.size(3) / 2, 2});
  const Axes inside = {3, 5};
  Tensor y, slope;
  if (training) {  // a race of exponential clocks: the winner's chance is x / sum(x)
    slope = max_mask(windows / -log(uniform(windows.shape(), 0, 1, windows.dtype())), inside);
    y = sum(windows * slope, inside, true);
  } else {
    const Tensor total = map(sum(windows, inside, true), [](auto t) { return t == 0 ? 1 : t; });
    y = sum(windows * windows, inside, true) / total;
    slope = (2 * windows - y) / total;
  }
  return record_op("stochastic_pool", reshape(y, inside.dropped(y.shape())), {x},
                   [slope, kept = y.shape(), shape = x.shape()](const Tensor& dy, InputGrads& grads) {
                     grads.add(0, reshape(reshape(dy, kept) * slope, shape));
                   });
}

struct StochasticPool : Layer {
  Variable forward(const Variable& x) const override { return stochastic_pool(x, is_training()); }
};

int main() {
  for (const bool training : {true, false}) {
    gradcheck([=](const Variable& x) { return stochastic_pool(x, training); }, uniform({2, 3, 4, 4}, 0.1, 1));
  }

  StochasticPool pool;
  const Tensor copies = broadcast_to(Tensor::from({2, 2}, {0, 1, 1, 4}), {20000, 1, 2, 2});
  const double drawn = mean(pool(copies)).item();
  pool.eval();
  fmt::print("mean of the draws: {:.1f}; at test time: {:.2f}\n", drawn, mean(pool(copies)).item());
}
