#include <milgrad/nn/mil/instance_models.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/reductions.hpp>

namespace milgrad::detail {

Pooled HardAndSoftMaxPooling::forward(const Variable& h, const Segments& bags) const {
  Pooled hard = MaxPooling().forward(h, bags);
  if (is_training())
    hard.embedding = concat({hard.embedding, LogMeanPooling().forward(h, bags).embedding}, 1);
  return hard;
}

Variable HardAndSoftMaxPooling::summarise(const Variable& h) const {
  return concat({MaxPooling().summarise(h), LogMeanPooling().summarise(h)}, 1);
}

Pooled HardAndSoftMaxPooling::merge(const Variable& summaries) const {
  const Index cut = 2 * (summaries.size(1) / 3);  // of 2 width and width + 1 columns
  Pooled hard = MaxPooling().merge(slice(summaries, 1, 0, cut));
  const Pooled soft = LogMeanPooling().merge(slice(summaries, 1, cut, summaries.size(1)));
  if (is_training()) hard.embedding = concat({hard.embedding, soft.embedding}, 1);
  return hard;
}

/// Only for classes: the two maxima can have one sign, but cannot both equal a number.
Variable InstanceMaxModel::loss(const Output& output, const Targets& targets) const {
  if (!is_training() || targets.classes.empty()) return targets.loss(output.logits);
  const Variable& z = output.pooled.embedding;
  return targets.loss(output.logits) + targets.loss(slice(z, 1, z.size(1) / 2, z.size(1)));
}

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
