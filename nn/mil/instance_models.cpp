// The paper's instance-level baselines: the head comes first, and the instances' own scores are pooled.
#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/reductions.hpp>
#include <milgrad/nn/mil/model_registry.hpp>

namespace milgrad {
namespace {

using detail::LogMeanPooling;

/// z = max(h) and, in training, log(mean(exp(h))) beside it
struct HardAndSoftMaxPooling : Pooling {
  Pooled forward(const Variable& h, const Segments& bags) const override {
    Pooled hard = MaxPooling().forward(h, bags);
    if (is_training())
      hard.embedding = concat({hard.embedding, LogMeanPooling().forward(h, bags).embedding}, 1);
    return hard;
  }
  Variable summarise(const Variable& h) const override {
    return concat({MaxPooling().summarise(h), LogMeanPooling().summarise(h)}, 1);
  }
  Pooled merge(const Variable& summaries) const override {
    const Index cut = 2 * (summaries.size(1) / 3);  // of 2 width and width + 1 columns
    Pooled hard = MaxPooling().merge(slice(summaries, 1, 0, cut));
    const Pooled soft = LogMeanPooling().merge(slice(summaries, 1, cut, summaries.size(1)));
    if (is_training()) hard.embedding = concat({hard.embedding, soft.embedding}, 1);
    return hard;
  }
  bool treats_instances_apart() const override { return true; }
};

/// The bag's logit is the largest of its instances'. Through that, only the top instance gets a gradient: if
/// the first weights rank the key instances low, they never get one. So the loss also counts a soft maximum.
struct InstanceMaxModel : MilModel {
  explicit InstanceMaxModel(const Architecture& a)
      : MilModel(make_encoder(a), HardAndSoftMaxPooling(), a.embed, a.classes) {}
  std::optional<bool> allows_shortcuts() const override { return if_all_declare(encoder()); }
  Variable embed(const Variable& x) const override { return MilModel::classify(MilModel::embed(x)); }
  Variable classify(const Variable& z) const override {
    return slice(z, 1, 0, classes() == 2 ? 1 : classes());
  }

  /// Only for classes: the two maxima can have one sign, but cannot both equal a number.
  Variable loss(const Output& output, const Targets& targets) const override {
    if (!is_training() || targets.classes.empty()) return targets.loss(output.logits);
    const Variable& z = output.pooled.embedding;
    return targets.loss(output.logits) + targets.loss(slice(z, 1, z.size(1) / 2, z.size(1)));
  }

  Tensor contributions(const Tensor& h, const Tensor& shares, Index output) const override {
    const Tensor parts = reshape(shares, h.shape()) * (h - bias(output));
    return reshape(slice(parts, 1, output, output + 1), {-1});
  }
};

/// The bag's probability is the mean of its instances'. Contributions are parts of it, and there is no bias.
/// A value or a risk is no probability, so it has no contributions.
struct InstanceMeanModel : MilModel {
  explicit InstanceMeanModel(const Architecture& a)
      : MilModel(make_encoder(a), LogMeanPooling(), a.embed, a.classes), has_classes(a.has_classes) {}
  std::optional<bool> allows_shortcuts() const override { return if_all_declare(encoder()); }

  /// Each instance's log-probabilities, [instances, classes]. Of two classes, the first has the logit 0.
  Variable embed(const Variable& x) const override {
    Variable logits = MilModel::classify(MilModel::embed(x));
    if (classes() == 2) logits = concat({Variable(Tensor::zeros(logits.shape(), x.dtype())), logits}, 1);
    return log_softmax(logits, 1);
  }
  Variable classify(const Variable& z) const override {
    return classes() == 2 ? slice(z, 1, 1, 2) - slice(z, 1, 0, 1) : z;
  }

  Tensor contributions(const Tensor& h, const Tensor& shares, Index output) const override {
    const Index column = classes() == 2 ? 1 : output;
    return reshape(shares, {-1}) * reshape(exp(slice(h, 1, column, column + 1)), {-1});
  }
  bool has_contributions() const override { return has_classes; }
  double bias(Index) const override { return 0; }
  bool has_classes;
};

}  // namespace

std::unique_ptr<Model> detail::make_instance_model(const Architecture& a) {
  if (a.model == "instance_max") return std::make_unique<InstanceMaxModel>(a);
  return std::make_unique<InstanceMeanModel>(a);
}

}  // namespace milgrad
