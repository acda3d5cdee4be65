#include <milgrad/nn/mil/instance_models.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/reductions.hpp>

namespace milgrad::detail {

Tensor InstanceMaxModel::contributions(const Tensor& h, const Tensor& shares, Index output) const {
  const Tensor parts = reshape(shares, h.shape()) * (h - bias(output));
  return reshape(slice(parts, 1, output, output + 1), {-1});
}

/// Each instance's log-probabilities, [instances, classes]. Of two classes, the first has the logit 0.
Variable InstanceMeanModel::embed(const Variable& x) const {
  Variable logits = MilModel::classify(MilModel::embed(x));
  if (classes() == 2)
    logits = concat({Variable(Tensor::zeros(logits.shape(), x.value().dtype())), logits}, 1);
  return log_softmax(logits, 1);
}

Variable InstanceMeanModel::classify(const Variable& z) const {
  return classes() == 2 ? slice(z, 1, 1, 2) - slice(z, 1, 0, 1) : z;
}

Tensor InstanceMeanModel::contributions(const Tensor& h, const Tensor& shares, Index output) const {
  const Index column = classes() == 2 ? 1 : output;
  return reshape(shares, {-1}) * reshape(exp(slice(h, 1, column, column + 1)), {-1});
}

}  // namespace milgrad::detail
