#include <milgrad/nn/tasks/survival.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/losses.hpp>

namespace milgrad {
namespace {

/// Interval j ends at ends[j], and includes that time. The last one ends at the last event.
struct Intervals {
  std::vector<double> ends;

  /// Each has about as many events: ten or more, where there are enough for two intervals.
  explicit Intervals(const Bags& training) {
    std::vector<double> events;
    for (const Bag& bag : training) {
      if (bag.target[1] == 1) events.push_back(bag.target[0]);
    }
    require(!events.empty(), "none of the {} training bags has an event, so there is nothing to learn",
            training.size());
    std::sort(events.begin(), events.end());
    const std::size_t count = std::clamp<std::size_t>(events.size() / 10, 2, 16);
    for (std::size_t j = 1; j <= count; ++j) ends.push_back(events[(events.size() - 1) * j / count]);
    ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
  }

  /// Calls visit(interval, event, weight) for each interval that the bag entered. One in which it was
  /// censored counts by the share of it that was seen.
  template <class Visit>
  void follow(const Bag& bag, Visit visit) const {
    const double time = bag.target.at(0);
    std::size_t j = 0;
    for (; j < ends.size() && ends[j] < time; ++j) visit(j, 0, 1.0);
    if (j == ends.size()) return;
    const double start = j == 0 ? 0 : ends[j - 1];
    const bool event = bag.target.at(1) == 1;
    visit(j, event ? 1 : 0, event || time == ends[j] ? 1 : (time - start) / (ends[j] - start));
  }
};

}  // namespace

Objective Survival::objective(const Bags& training, Index outputs, const LossOptions&) const {
  require(outputs == 1, "survival needs a model with one output, not {}", outputs);
  for (const Bag& bag : training) {
    require(bag.target.size() == 2 && std::isfinite(bag.target[0]) && bag.target[0] >= 0 &&
                (bag.target[1] == 0 || bag.target[1] == 1),
            "bag '{}' has the target {}, but needs a time of at least 0 and an event of 0 or 1", bag.id,
            bag.target);
  }
  const Intervals intervals(training);
  // The baseline is the training bags' life table, as log-odds; half a bag on each side keeps them finite.
  std::vector<std::array<double, 2>> table(intervals.ends.size(), {0.5, 0.5});
  for (const Bag& bag : training)
    intervals.follow(bag, [&](std::size_t j, int event, double weight) { table[j][event] += weight; });
  std::vector<double> baseline(table.size());
  for (std::size_t j = 0; j < table.size(); ++j) baseline[j] = std::log(table[j][1] / table[j][0]);

  return {[=](const Variable& risk, std::span<const Bag> bags) {
    const std::size_t count = baseline.size();
    std::vector<int> events(bags.size() * count);
    std::vector<double> weights(events.size());  // 0 for an interval that the bag never entered
    for (std::size_t i = 0; i < bags.size(); ++i) {
      intervals.follow(bags[i], [&](std::size_t j, int event, double weight) {
        events[i * count + j] = event;
        weights[i * count + j] = weight * double(count);  // summed over intervals, and averaged over bags
      });
    }
    const Variable hazards =
        risk + Tensor::from({Index(count)}, baseline, risk.dtype());  // [bags, intervals]
    const Variable loss = binary_cross_entropy(reshape(hazards, {-1}), events, weights);
    return Objective::Loss{loss, loss.item()};
  }};
}

/// A C-index on m events is about as sure as a share of 3m cases.
Scores Survival::cases(const Bags& bags, const std::vector<Prediction>&) const {
  return {{"c_index", 3 * detail::count_groups(bags, [&](Index i) { return bags[i].target.at(1) == 1; })}};
}

std::vector<Task::Figure> Survival::figures() const {
  return {{"c_index", "C-index"}, {"log_rank_p", "log-rank p"}};
}

std::vector<Task::Cell> Survival::row(const Bag& bag, const Prediction& prediction) const {
  if (!is_labelled(bag)) return {double(NAN), double(NAN), prediction.logits.at(0)};
  return {bag.target[0], bag.target.at(1), prediction.logits.at(0)};
}

}  // namespace milgrad
