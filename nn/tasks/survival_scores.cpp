#include <milgrad/nn/tasks/survival.hpp>

namespace milgrad {
namespace {

/// Sums of a changing array's first entries, in logarithmic time (Fenwick, 1994).
class PrefixSums {
 public:
  explicit PrefixSums(std::size_t size) : tree_(size + 1) {}
  void add(Index position, double amount) {
    for (Index i = position + 1; i < std::ssize(tree_); i += i & -i) tree_[i] += amount;
  }
  double before(Index position) const {
    double total = 0;
    for (Index i = position; i > 0; i -= i & -i) total += tree_[i];
    return total;
  }

 private:
  std::vector<double> tree_;
};

/// Harrell's C: of the pairs in which one bag had its event while the other was still without it, the share
/// in which that one has the higher risk, a tie counting half. A bag censored at that very time was still
/// without it.
double concordance(const detail::Ties& by_time, const std::vector<double>& events,
                   const std::vector<Index>& risk_ranks, const std::vector<double>& times) {
  PrefixSums later(events.size());  // the bags that outlast this time, by the rank of their risk
  double right = 0, pairs = 0;
  for (auto tie = by_time.rbegin(); tie != by_time.rend(); ++tie) {
    for (const Index i : *tie) later.add(risk_ranks[i], times[i] * (1 - events[i]));
    for (const Index i : *tie) {
      right += times[i] * events[i] * (later.before(risk_ranks[i]) + later.before(risk_ranks[i] + 1)) / 2;
      pairs += times[i] * events[i] * later.before(std::ssize(events));
    }
    for (const Index i : *tie) later.add(risk_ranks[i], times[i] * events[i]);
  }
  return right / pairs;
}

/// At each time, the high group's events against its share of those at risk, within each stratum.
/// Chi-squared, with one degree of freedom.
double log_rank_p(const detail::Ties& by_time, const std::vector<double>& events,
                  const std::vector<Prediction>& predictions) {
  const std::vector<bool> high = detail::high_risk_in_stratum(predictions);
  double excess = 0, variance = 0;
  for (const auto& stratum : detail::strata_of(predictions)) {
    double at_risk = 0, high_at_risk = 0;
    for (auto tie = by_time.rbegin(); tie != by_time.rend(); ++tie) {
      double all_events = 0;
      for (const Index i : *tie) {
        if (predictions[i].stratum != stratum.first) continue;
        at_risk += 1;
        all_events += events[i];
        high_at_risk += high[i] ? 1 : 0;
        excess += high[i] ? events[i] : 0;
      }
      if (all_events == 0) continue;
      const double share = high_at_risk / at_risk;
      excess -= all_events * share;
      if (at_risk > 1) variance += all_events * share * (1 - share) * (at_risk - all_events) / (at_risk - 1);
    }
  }
  return variance > 0 ? std::erfc(std::abs(excess) / std::sqrt(2 * variance)) : NAN;
}

}  // namespace

Scorer Survival::scorer(std::span<const Bag> bags, const std::vector<Prediction>& predictions) const {
  const std::vector<double> events = detail::targets_of(bags, 1), risks = detail::first_logits(predictions);
  const detail::Ties by_time = detail::ties_of(detail::targets_of(bags, 0)), by_risk = detail::ties_of(risks);
  std::vector<Index> risk_ranks(risks.size());
  for (Index rank = 0; rank < std::ssize(by_risk); ++rank) {
    for (const Index i : by_risk[rank]) risk_ranks[i] = rank;
  }
  const double p = log_rank_p(by_time, events, predictions);
  return [=](const std::vector<double>& times) {
    const bool resampled =
        std::count(times.begin(), times.end(), 1) < std::ssize(times);  // a p-value has no interval
    return Scores{{"c_index", concordance(by_time, events, risk_ranks, times)},
                  {"log_rank_p", resampled ? NAN : p}};
  };
}

std::vector<bool> high_risk(const std::vector<double>& risks) {
  std::vector<bool> high(risks.size());
  std::size_t below = 0;
  for (const std::vector<Index>& tie : detail::ties_of(risks)) {
    for (const Index i : tie) high[i] = below > (risks.size() - 1) / 2;
    below += tie.size();
  }
  return high;
}

std::vector<bool> detail::high_risk_in_stratum(const std::vector<Prediction>& predictions) {
  std::vector<bool> high(predictions.size());
  for (const auto& [stratum, positions] : strata_of(predictions)) {
    std::vector<double> risks;
    for (const std::size_t i : positions) risks.push_back(predictions[i].logits[0]);
    const std::vector<bool> own = high_risk(risks);
    for (std::size_t k = 0; k < own.size(); ++k) high[positions[k]] = own[k];
  }
  return high;
}

std::vector<std::pair<double, double>> kaplan_meier(const Bags& bags) {
  const std::vector<double> times = detail::targets_of(bags, 0), events = detail::targets_of(bags, 1);
  std::vector<std::pair<double, double>> curve = {{0, 1}};
  std::size_t at_risk = bags.size();
  for (const std::vector<Index>& tie : detail::ties_of(times)) {
    double seen = 0;
    for (const Index i : tie) seen += events[i];
    if (seen > 0 || at_risk == tie.size())
      curve.emplace_back(times[tie[0]], curve.back().second * (1 - seen / double(at_risk)));
    at_risk -= tie.size();
  }
  return curve;
}

}  // namespace milgrad
