#pragma once

#include <milgrad/nn/tasks/task.hpp>

namespace milgrad {

/// `Bag::label` is one of the classes. With many, most scores are the mean of each class against the rest.
class Classification : public Task {
 public:
  /// The names are needed only for the columns.
  explicit Classification(std::vector<std::string> classes = {}) : classes_(std::move(classes)) {}
  std::string name() const override { return "classification"; }
  Outcome outcome() const override { return Outcome::classes; }
  Objective objective(const Bags& training, Index outputs, const LossOptions& options) const override;
  Scorer scorer(std::span<const Bag> bags, const std::vector<Prediction>& predictions) const override;
  std::vector<Figure> figures() const override;
  std::vector<std::string> ranking_scores() const override { return {"auc", "auprc"}; }
  double chance() const override { return 0.5; }
  Scores cases(const Bags& bags, const std::vector<Prediction>& predictions) const override;
  std::vector<std::string> columns() const override;
  std::vector<Cell> row(const Bag& bag, const Prediction& prediction) const override;
  /// The probability of the predicted class.
  double value(const std::vector<double>& logits, const Prediction& prediction) const override;

 private:
  std::vector<std::string> classes_;
};

Metrics evaluate(const std::vector<Prediction>& predictions, const std::vector<int>& labels);
/// For each class against the rest, of the bags that are labelled and tested.
std::vector<Metrics> evaluate_by_class(const Bags& bags, const std::vector<Prediction>& predictions);

}  // namespace milgrad
