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
  return combine([&](const Model& member) { return member.uncalibrated(x, bags); });
}

Output Ensemble::combine(const std::function<Output(const Model&)>& run) const {
  std::vector<Variable> logits, embeddings;
  std::vector<Tensor> weights;
  std::vector<std::function<Contributions(Index)>> contributions;
  double share_with_weights = 0;
  for (const Model* member : members_) {
    const double share = shares_.at({std::ssize(logits)});
    const Output own = detail::calibrated(run(*member), member->calibration);
    logits.push_back(own.logits.to(DType::float64));  // a regression's values may be large and close
    contributions.push_back(own.contributions);
    if (own.pooled.embedding.value().defined()) embeddings.push_back(own.pooled.embedding);
    if (!own.pooled.shares.defined()) continue;
    weights.push_back(share * own.weights());
    share_with_weights += share;
  }

  const Variable each = stack(logits);  // [members, bags, outputs]
  Output all{sum(each * reshape(shares_.to(DType::float64), {-1, 1, 1}), 0)};
  all.extras["members"] = each;
  if (!embeddings.empty()) all.pooled.embedding = concat(embeddings, 1);
  if (share_with_weights > 0) all.pooled.shares = sum(stack(weights, 1), 1) / share_with_weights;
  if (std::ranges::none_of(contributions, [](const auto& own) { return bool(own); })) return all;
  all.contributions = [contributions, shares = shares_, whole = each.value()](Index output) {
    std::vector<Tensor> parts;
    double bias = 0;
    for (Index m = 0; m < shares.count(); ++m) {
      const Contributions own =
          contributions[m] ? contributions[m](output) : Contributions{{}, whole.at({m, 0, output})};
      if (own.parts.defined()) parts.push_back(shares.at({m}) * own.parts);
      bias += shares.at({m}) * own.bias;
    }
    return Contributions{sum(stack(parts, 1), 1), bias};
  };
  return all;
}

std::shared_ptr<Module> Ensemble::rebuild() const {
  std::vector<std::shared_ptr<Model>> members(members_.size());
  for (std::size_t m = 0; m < members.size(); ++m) members[m] = clone(*members_[m]);
  return std::make_shared<Ensemble>(members);
}

}  // namespace milgrad
