#include <milgrad/nn/tasks/survival.hpp>

#include <set>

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

/// At each time, the high group's events against its share of those at risk, within each stratum. On noise
/// it is a standard normal, and it is positive if the high group has its events sooner.
double log_rank_z(const RiskGroups& groups) {
  const detail::Ties by_time = detail::ties_of(targets_of(groups.cases, 0));
  const std::vector<double> events = targets_of(groups.cases, 1);
  double excess = 0, variance = 0;
  for (const int stratum : std::set(groups.strata.begin(), groups.strata.end())) {
    double at_risk = 0, high_at_risk = 0;
    for (auto tie = by_time.rbegin(); tie != by_time.rend(); ++tie) {
      double all_events = 0;
      for (const Index i : *tie) {
        if (groups.strata[i] != stratum) continue;
        at_risk += 1;
        all_events += events[i];
        high_at_risk += groups.is_high[i] ? 1 : 0;
        excess += groups.is_high[i] ? events[i] : 0;
      }
      if (all_events == 0) continue;
      const double share = high_at_risk / at_risk;
      excess -= all_events * share;
      if (at_risk > 1) variance += all_events * share * (1 - share) * (at_risk - all_events) / (at_risk - 1);
    }
  }
  return variance > 0 ? excess / std::sqrt(variance) : NAN;
}

/// For one model it is the usual two-sided test. In a cross-validation, each fold trains the others' models,
/// which about doubles the variance of z and pulls it below 0 on noise. There, p = 1 - Phi(z / sqrt(2)).
double log_rank_p(std::span<const Bag> bags, const std::vector<Prediction>& predictions) {
  const double z = log_rank_z(RiskGroups(bags, predictions));
  return are_cross_validated(predictions) ? std::erfc(z / 2) / 2 : std::erfc(std::abs(z) / std::sqrt(2));
}

}  // namespace

Scorer Survival::scorer(std::span<const Bag> bags, const std::vector<Prediction>& predictions) const {
  const std::vector<double> events = targets_of(bags, 1), risks = detail::first_logits(predictions);
  const detail::Ties by_time = detail::ties_of(targets_of(bags, 0)), by_risk = detail::ties_of(risks);
  std::vector<Index> risk_ranks(risks.size());
  for (Index rank = 0; rank < std::ssize(by_risk); ++rank) {
    for (const Index i : by_risk[rank]) risk_ranks[i] = rank;
  }
  const double p = log_rank_p(bags, predictions);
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

RiskGroups::RiskGroups(std::span<const Bag> bags, const std::vector<Prediction>& predictions) {
  std::map<std::tuple<std::string, std::vector<double>, int>, std::size_t> case_of;
  std::vector<double> totals, counts;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    const std::tuple key(bags[i].group, bags[i].target, predictions[i].stratum);
    const std::size_t own =
        bags[i].group.empty() ? cases.size() : case_of.emplace(key, cases.size()).first->second;
    if (own == cases.size()) {
      cases.push_back(bags[i]);
      strata.push_back(predictions[i].stratum);
      totals.push_back(0);
      counts.push_back(0);
    }
    totals[own] += predictions[i].logits.at(0);
    counts[own] += 1;
  }
  std::map<int, std::vector<double>> risks;
  for (std::size_t c = 0; c < cases.size(); ++c) risks[strata[c]].push_back(totals[c] / counts[c]);
  is_high.resize(cases.size());
  for (const auto& [stratum, own] : risks) {
    const std::vector<bool> high = high_risk(own);
    for (std::size_t c = 0, k = 0; c < cases.size(); ++c) {
      if (strata[c] == stratum) is_high[c] = high[k++];
    }
  }
}

std::vector<std::pair<double, double>> kaplan_meier(const Bags& bags) {
  const std::vector<double> times = targets_of(bags, 0), events = targets_of(bags, 1);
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
