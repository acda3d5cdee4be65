#pragma once

#include <milgrad/nn/mil/model.hpp>

namespace milgrad {

/// The weighted mean of its members' calibrated logits, in float64. That is linear, so the mean of their
/// contributions still adds up to it. Each member scales the instances in its own way. The weights, the
/// contributions and the embedding come from those members that have them; the others' logits count as bias.
class Ensemble : public Model {
 public:
  /// `shares` sum to 1; without them, all members count the same.
  explicit Ensemble(const std::vector<std::shared_ptr<Model>>& members, std::vector<double> shares = {});

  Output forward(const Variable& x, const Segments& bags) const override;
  /// The same, from the uncalibrated output that `run` gives for each member. `extras["members"]` has their
  /// logits: [members, bags, outputs].
  Output combine(const std::function<Output(const Model&)>& run) const;

 private:
  std::shared_ptr<Module> rebuild() const override;
  std::vector<const Model*> members_;
  Tensor& shares_;
};

}  // namespace milgrad
