#pragma once

#include <milgrad/nn/tasks/task.hpp>

namespace milgrad {

/// `Bag::target` is {time, event}, where the event is 1 if it was seen and 0 if the bag was censored then.
/// Time is cut into intervals, and the chance of the event in interval j, if it has not come before, is
/// sigmoid(risk + baseline_j). The likelihood of that needs no other bag, as Cox's does, and the model has
/// one output, to which the contributions add up.
class Survival : public Task {
 public:
  std::string name() const override { return "survival"; }
  Outcome outcome() const override { return Outcome::time_and_event; }
  Objective objective(const Bags& training, Index outputs, const LossOptions& options) const override;
  Scorer scorer(std::span<const Bag> bags, const std::vector<Prediction>& predictions) const override;
  std::vector<Figure> figures() const override;
  std::vector<std::string> ranking_scores() const override { return {"c_index"}; }
  double chance() const override { return 0.5; }
  Scores cases(const Bags& bags, const std::vector<Prediction>& predictions) const override;
  std::vector<std::string> columns() const override { return {"time", "event", "risk"}; }
  std::vector<Cell> row(const Bag& bag, const Prediction& prediction) const override;
};

/// Whether each risk is above their median.
std::vector<bool> high_risk(const std::vector<double>& risks);

/// What the log-rank test compares. The bags of one group that share a time and an event are one case, with
/// the mean of their risks. A case is high if it is above the median of its stratum.
struct RiskGroups {
  RiskGroups(std::span<const Bag> bags, const std::vector<Prediction>& predictions);

  Bags cases;
  std::vector<int> strata;
  std::vector<bool> is_high;
};

/// The Kaplan-Meier estimate: (time, the share without the event from then on), at 0, at each event, and at
/// the last time.
std::vector<std::pair<double, double>> kaplan_meier(const Bags& bags);

}  // namespace milgrad
