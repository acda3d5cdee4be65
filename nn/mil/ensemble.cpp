#include <milgrad/nn/mil/ensemble.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/reductions.hpp>

namespace milgrad {

Ensemble::Ensemble(const std::vector<std::shared_ptr<Model>>& members, std::vector<double> shares)
    : shares_(add_buffer("shares", Tensor())) {
  require(!members.empty(), "an ensemble needs a member");
  if (shares.empty()) shares.assign(members.size(), 1 / double(members.size()));
  shares_ = Tensor::from({std::ssize(members)}, shares, DType::float64);
  for (const auto& member : members) members_.push_back(&add_module(std::to_string(members_.size()), member));
}

Output Ensemble::forward(const Variable& x, const Segments& bags) const {
  return combine([&](const Model& member) { return member(x, bags); });
}

Output Ensemble::combine(const std::function<Output(const Model&)>& run) const {
  std::vector<Variable> logits, embeddings;
  std::vector<Tensor> weights;
  std::vector<std::function<Contributions(Index)>> contributions;
  for (const Model* member : members_) {
    const Output own = detail::calibrated(run(*member), member->calibration);
    logits.push_back(own.logits.to(DType::float64));  // a regression's values may be large and close
    if (own.pooled.embedding.value().defined()) embeddings.push_back(own.pooled.embedding);
    if (own.pooled.shares.defined()) weights.push_back(own.weights());
    if (own.contributions) contributions.push_back(own.contributions);
  }

  Output all{sum(stack(logits) * reshape(shares_.to(DType::float64), {-1, 1, 1}), 0)};
  all.extras["members"] = stack(logits);
  if (embeddings.size() == members_.size()) all.pooled.embedding = concat(embeddings, 1);
  if (weights.size() == members_.size())
    all.pooled.shares = sum(stack(weights, 1) * shares_.to(weights[0].dtype()), 1);
  if (contributions.size() < members_.size()) return all;
  all.contributions = [contributions, shares = shares_](Index output) {
    std::vector<Tensor> parts;
    double bias = 0;
    for (Index m = 0; m < shares.count(); ++m) {
      const Contributions own = contributions[m](output);
      parts.push_back(own.parts);
      bias += shares.at({m}) * own.bias;
    }
    return Contributions{sum(stack(parts, 1) * shares.to(parts[0].dtype()), 1), bias};
  };
  return all;
}

std::shared_ptr<Module> Ensemble::rebuild() const {
  std::vector<std::shared_ptr<Model>> members(members_.size());
  for (std::size_t m = 0; m < members.size(); ++m) members[m] = clone(*members_[m]);
  return std::make_shared<Ensemble>(members);
}

Output detail::calibrated(Output output, const Calibration& calibration) {
  if (calibration.slope == 1 && calibration.intercepts.empty()) return output;
  const Shape row = {output.logits.size(1)};
  const Tensor intercepts = calibration.intercepts.empty()
                                ? Tensor::zeros(row, DType::float64)
                                : Tensor::from(row, calibration.intercepts, DType::float64);
  const double slope = calibration.slope;
  output.logits = slope * output.logits.to(DType::float64) + intercepts;
  if (output.extras.contains("members"))
    output.extras["members"] = slope * output.extras["members"] + intercepts;
  if (!output.contributions) return output;
  output.contributions = [raw = output.contributions, slope, intercepts](Index column) {
    const Contributions own = raw(column);
    return Contributions{slope * own.parts, slope * own.bias + intercepts.at({column})};
  };
  return output;
}

}  // namespace milgrad
