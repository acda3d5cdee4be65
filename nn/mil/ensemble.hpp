#pragma once

#include <milgrad/nn/mil/model.hpp>

namespace milgrad {

/// The weighted mean of its members' calibrated logits, in float64. That is linear, so the mean of their
/// contributions still adds up to it. Each member scales the instances in its own way.
class Ensemble : public Model {
 public:
  /// `shares` sum to 1; without them, all members count the same.
  explicit Ensemble(const std::vector<std::shared_ptr<Model>>& members, std::vector<double> shares = {});

  Output forward(const Variable& x, const Segments& bags) const override;
  /// The same, from the output that `run` gives for each member. `extras["members"]` has their logits:
  /// [members, bags, outputs].
  Output combine(const std::function<Output(const Model&)>& run) const;

 private:
  std::shared_ptr<Module> rebuild() const override;
  std::vector<const Model*> members_;
  Tensor& shares_;
};

namespace detail {
Output calibrated(Output output, const Calibration& calibration);
}

}  // namespace milgrad
