#pragma once

#include <milgrad/nn/tasks/task.hpp>

namespace milgrad {

/// `Bag::target` is {value}. The loss is the squared error, standardised on the training bags.
class Regression : public Task {
 public:
  std::string name() const override { return "regression"; }
  Objective objective(const Bags& training, Index outputs, const LossOptions& options) const override;
  Scorer scorer(std::span<const Bag> bags, const std::vector<Prediction>& predictions) const override;
  std::vector<Figure> figures() const override;
  std::vector<std::string> ranking_scores() const override { return {"pearson", "spearman"}; }
  double chance() const override { return 0; }
  std::vector<std::string> columns() const override { return {"label", "predicted"}; }
  std::vector<Cell> row(const Bag& bag, const Prediction& prediction) const override;
};

}  // namespace milgrad
