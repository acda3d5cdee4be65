// Features that give the outcome away. Only one that has a single value in each bag can be a copy of it, and
// none is suspected for being strong: it must follow the outcome in a way that no measurement does.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include <milgrad/datasets/readers/labels/audit.hpp>
#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/column_clues.hpp>
#include <milgrad/datasets/summary.hpp>
#include <milgrad/tensor/indexing.hpp>

namespace milgrad::app {
namespace {

/// An outcome and a feature's value, for each patient.
using Points = std::vector<std::pair<double, double>>;
/// How often each of those pairs occurs.
using PointCounts = std::map<std::pair<double, double>, double>;

enum class Likeness : std::uint8_t { none, suspect, copy };

struct Candidate {
  std::size_t feature;
  /// Empty where the features have no names.
  std::string name;
  /// If not, only each bag's largest value is looked at, as for a column that marks the positive instances.
  bool is_constant_in_bags;
  bool is_named_like_label;
  /// f12 and bit_12 are one of many, and may be anything.
  bool is_in_series;
};

bool is_named_like_label(const std::string& name, const Dataset& data) {
  const auto is_telling = [&](const std::string& word) {
    const bool is_class = std::ranges::count(data.classes, word, plain_name) > 0;
    return word.size() > 2 && word != "high" && (is_class || polarity(word) > 0);
  };
  return has_part(name, "label class target diagnos truth annot outcome") ||
         std::ranges::any_of(words_of(name), is_telling);
}

std::vector<Candidate> candidates_in(const Reading& reading) {
  std::vector<std::string> names = reading.data.feature_names;
  names.resize(reading.bags[0].shape[1]);
  const auto stem = [](const std::string& name) {
    return name.substr(0, name.find_last_not_of("0123456789") + 1);
  };
  std::map<std::string, int> stems;
  for (const std::string& name : names) ++stems[stem(name)];
  std::vector<Candidate> candidates;
  for (std::size_t j = 0; j < names.size(); ++j) {
    const bool is_constant = std::ranges::all_of(reading.bags, [&](const Specimen& bag) {
      return summary_of(bag).features.low[j] == summary_of(bag).features.high[j];
    });
    const bool is_in_series = names[j].empty() || stems[stem(names[j])] > 1;
    const bool is_telling = !is_in_series && is_named_like_label(names[j], reading.data);
    if (is_constant || is_telling) candidates.push_back({j, names[j], is_constant, is_telling, is_in_series});
  }
  return candidates;
}

/// Sorted. `part` picks the time or the event. A patient's bags that agree are one piece of evidence.
Points points_of(const Specimens& bags, std::size_t feature, std::size_t part) {
  std::set<std::tuple<double, double, std::string_view>> different;
  for (const Specimen& bag : bags) {
    if (bag.target.empty() && bag.label == Bag::unlabelled) continue;
    const double outcome = bag.target.empty() ? bag.label : bag.target[part];
    different.emplace(outcome, summary_of(bag).features.high[feature],
                      bag.group.empty() ? bag.id : bag.group);
  }
  Points points;
  points.reserve(different.size());
  for (const auto& [outcome, value, group] : different) points.emplace_back(outcome, value);
  return points;
}

struct CrossTable {
  explicit CrossTable(const Points& points) : total(double(points.size())) {
    for (const auto& point : points) {
      ++cells[point];
      ++outcomes[point.first];
      ++values[point.second];
    }
  }

  /// About how often chance makes the two agree so well: the likelihood ratio, times the ways to pair them.
  double chance() const {
    double log_chance = double(values.size()) * std::log(double(outcomes.size()));
    for (const auto& [point, count] : cells)
      log_chance -= count * std::log(count * total / outcomes.at(point.first) / values.at(point.second));
    return std::exp(log_chance);
  }

  double total;
  PointCounts cells;
  std::map<double, double> outcomes, values;
};

/// Whether one value goes with one class and no other, as a size of 0 with "no tumour".
bool marks_a_class(Points points, const CrossTable& table, double rare) {
  const auto mark = std::ranges::find_if(table.cells, [&](const auto& cell) {
    return cell.second == table.outcomes.at(cell.first.first) &&
           cell.second == table.values.at(cell.first.second);
  });
  if (mark == table.cells.end()) return false;
  for (auto& point : points) point = point == mark->first ? std::pair(1.0, 1.0) : std::pair(0.0, 0.0);
  return CrossTable(points).chance() < rare;
}

/// `rare` is the chance below which an agreement is no accident.
Likeness likeness_to_classes(const Points& points, const Candidate& candidate, double rare) {
  const CrossTable table(points);
  const bool has_few_values = table.values.size() <= table.outcomes.size() + 4;
  if (has_few_values && table.chance() < rare) {
    if (table.cells.size() == table.outcomes.size()) return Likeness::copy;
    if (table.cells.size() == table.values.size()) return Likeness::suspect;  // a grade that gives the class
    // A copy with a few slips: each class nearly always has a value of its own.
    std::set<double> usual_values;
    for (const auto& [point, count] : table.cells) {
      if (count >= 0.92 * table.outcomes.at(point.first) && count >= 0.8 * table.values.at(point.second))
        usual_values.insert(point.second);
    }
    if (usual_values.size() == table.outcomes.size() && !candidate.is_in_series) return Likeness::suspect;
  }
  return marks_a_class(points, table, rare) ? Likeness::suspect : Likeness::none;
}

/// In other units, as a logarithm or rounded, a number keeps its order.
bool keeps_the_order(Points points, double rare) {
  const CrossTable table(points);
  double log_chance = std::log(2.0) - std::lgamma(table.total + 1);
  for (const auto& [value, count] : table.values) log_chance += std::lgamma(count + 1);
  if (log_chance >= std::log(rare)) return false;
  const auto by_value = [](const auto& a, const auto& b) { return a.second < b.second; };
  if (std::is_sorted(points.begin(), points.end(), by_value)) return true;
  for (auto& point : points) point.second = -point.second;
  std::sort(points.begin(), points.end());
  return std::is_sorted(points.begin(), points.end(), by_value);
}

double correlation_of(const Points& points) {
  double mean_x = 0, mean_y = 0;
  for (const auto& [x, y] : points) {
    mean_x += x / double(points.size());
    mean_y += y / double(points.size());
  }
  double xx = 0, yy = 0, xy = 0;
  for (const auto& [x, y] : points) {
    xx += (x - mean_x) * (x - mean_x);
    yy += (y - mean_y) * (y - mean_y);
    xy += (x - mean_x) * (y - mean_y);
  }
  return xx * yy > 0 ? xy / std::sqrt(xx * yy) : 0;
}

/// A relapse comes no later than death, and where there is none the two times are about the same.
bool is_like_a_second_time(const Points& points, const std::string& name) {
  std::size_t earlier = 0, later = 0, near = 0;
  for (const auto& [time, value] : points) {
    earlier += value < 0.999 * time ? 1 : 0;
    later += value > 1.001 * time ? 1 : 0;
    near += std::abs(value - time) <= 0.1 * time ? 1 : 0;
  }
  const bool is_bounded = std::min(earlier, later) == 0 && 20 * near >= points.size();
  const bool is_a_time = is_bounded || has_word(name, time_words);
  return points.size() >= 20 && is_a_time && correlation_of(points) > (is_bounded ? 0.4 : 0.6);
}

/// One of two events implies the other.
bool is_like_a_second_event(const Points& points, const std::string& name, double rare) {
  const CrossTable table(points);
  return has_word(name, event_words) && table.values.size() == 2 && table.cells.size() == 3 &&
         table.chance() < rare;
}

Likeness likeness_of(const Candidate& candidate, const Reading& reading, double rare) {
  const bool is_survival = reading.data.outcome() == Outcome::time_and_event;
  Likeness most = Likeness::none;
  for (std::size_t part = 0; part < (is_survival ? 2 : 1); ++part) {
    const Points points = points_of(reading.bags, candidate.feature, part);
    if (reading.data.has_classes() || CrossTable(points).outcomes.size() < 8) {
      most = std::max(most, likeness_to_classes(points, candidate, rare));
    } else if (candidate.is_constant_in_bags && keeps_the_order(points, rare)) {
      most = Likeness::copy;
    }
    if (!is_survival || !candidate.is_constant_in_bags) continue;
    if (part == 0 ? is_like_a_second_time(points, candidate.name)
                  : is_like_a_second_event(points, candidate.name, rare))
      most = std::max(most, Likeness::suspect);
  }
  return most;
}

/// A model stores its features' names, so new data loses the same ones.
void leave_out_features(const std::set<std::size_t>& dropped, Reading& reading) {
  std::vector<std::string> names;
  std::vector<double> positions;
  for (std::size_t j = 0; j < reading.data.feature_names.size(); ++j) {
    if (dropped.contains(j)) continue;
    names.push_back(reading.data.feature_names[j]);
    positions.push_back(double(j));
  }
  reading.data.feature_names = names;
  Tensor kept = Tensor::empty({std::ssize(positions)}, DType::float64);
  std::ranges::copy(positions, kept.mutable_data<double>());
  for (Specimen& bag : reading.bags) {
    bag.shape[1] = std::ssize(names);
    bag.read = [all = bag.read, kept](Index begin, Index end) {
      return index_select(all(begin, end), 1, kept);
    };
    summarise(bag);
  }
}

}  // namespace

void find_giveaways(const ReadOptions& options, Reading& reading) {
  if (reading.bags[0].shape.rank() != 2) return;
  const Dataset& data = reading.data;
  const std::vector<Candidate> candidates = candidates_in(reading);
  std::set<std::size_t> dropped;
  std::vector<std::string> suspects;
  for (const Candidate& candidate : candidates) {
    const double rare = candidate.is_named_like_label ? 0.05 : 0.002 / double(candidates.size());
    const bool is_endpoint =
        candidate.is_constant_in_bags && names_an_endpoint(candidate.name, data.outcome());
    const Likeness likeness = is_endpoint ? Likeness::copy : likeness_of(candidate, reading, rare);
    if (likeness == Likeness::none) continue;
    const std::string finding = is_endpoint ? "other-endpoint" : "label-copy";
    const std::string feature = name_of_feature(data, candidate.feature);
    // A model to start from has its features fixed.
    const bool can_go = options.feature_names.empty() && dropped.size() + 1 < data.feature_names.size();
    const bool is_clear =
        likeness == Likeness::copy && candidate.is_constant_in_bags && !candidate.is_in_series;
    if (!is_clear || !can_go) {
      suspects.push_back(feature);
    } else if (reading.audit.add(finding, is_endpoint
                                              ? other_endpoint_text(candidate.name)
                                              : feature + " repeats the label, so it is no feature")) {
      dropped.insert(candidate.feature);
    }
  }
  if (!suspects.empty()) {
    suspects.resize(std::min<std::size_t>(suspects.size(), 10));
    reading.audit.add("label-leak",
                      fmt::format("the label can be read from {}, which may have been derived from "
                                  "it: remove that, or leave it out with {}",
                                  fmt::join(suspects, " and from "), option::ignore_columns));
  }
  if (!dropped.empty()) leave_out_features(dropped, reading);
}

}  // namespace milgrad::app
