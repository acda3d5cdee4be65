// The paper's instance-level baselines: the head comes first, and the instances' own scores are pooled.
#pragma once

#include <milgrad/nn/mil/architecture.hpp>
#include <milgrad/nn/mil/mil_model.hpp>

namespace milgrad::detail {

/// z = max(h) and, in training, log(mean(exp(h))) beside it
struct HardAndSoftMaxPooling : Pooling {
  Pooled forward(const Variable& h, const Segments& bags) const override;
  Variable summarise(const Variable& h) const override;
  Pooled merge(const Variable& summaries) const override;
  bool treats_instances_apart() const override { return is_exactly(this); }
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
  Variable loss(const Output& output, const Targets& targets) const override;
  Tensor contributions(const Tensor& h, const Tensor& shares, Index output) const override;
};

/// The bag's probability is the mean of its instances'. Contributions are parts of it, and there is no bias.
/// A value or a risk is no probability, so it has no contributions.
struct InstanceMeanModel : MilModel {
  explicit InstanceMeanModel(const Architecture& a)
      : MilModel(make_encoder(a), LogMeanPooling(), a.embed, a.classes), has_classes(a.has_classes) {}
  std::optional<bool> allows_shortcuts() const override { return if_all_declare(encoder()); }
  Variable embed(const Variable& x) const override;
  Variable classify(const Variable& z) const override;
  Tensor contributions(const Tensor& h, const Tensor& shares, Index output) const override;
  bool has_contributions() const override { return has_classes; }
  double bias(Index) const override { return 0; }
  bool has_classes;
};

}  // namespace milgrad::detail
