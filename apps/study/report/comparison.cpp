#include <milgrad/apps/study/report/comparison.hpp>

#include <set>

#include <milgrad/apps/study/report/stored_run.hpp>
#include <milgrad/datasets/words.hpp>

namespace milgrad {
namespace {

using app::StoredRun;

void require_all_bags_in(const StoredRun& run, const std::string& name, const StoredRun& other,
                         const std::string& other_name) {
  std::vector<std::string> lacking;
  for (const std::string& id : run.ids) {
    if (!other.rows.contains(id)) lacking.push_back(id);
  }
  require(lacking.empty(), "the runs are on other bags: {} tested {} that {} did not: {}", name,
          detail::counted(lacking.size(), "bag"), other_name, detail::in_quotes(lacking, 5));
}

void require_comparable(const StoredRun& a, const std::string& a_name, const StoredRun& b,
                        const std::string& b_name) {
  require(a.task == b.task, "the runs have other tasks: {} is of {}, and {} of {}", a_name, a.task, b_name,
          b.task);
  require_all_bags_in(a, a_name, b, b_name);
  require_all_bags_in(b, b_name, a, a_name);
  require(a.classes == b.classes, "the runs have other labels: {} has the classes {}, and {} has {}", a_name,
          detail::in_quotes(a.classes), b_name, detail::in_quotes(b.classes));
  for (const auto& [id, row] : a.rows) {
    require(row.label == b.rows.at(id).label && row.target == b.rows.at(id).target,
            "the runs have other labels: that of bag {} differs between {} and {}", detail::in_quotes(id),
            a_name, b_name);
  }
}

/// The patients are those of the first run that names any.
Dataset tested_bags(const std::vector<StoredRun>& runs) {
  const auto names_patients = [](const StoredRun& run) {
    return std::any_of(run.rows.begin(), run.rows.end(),
                       [](const auto& entry) { return !entry.second.patient.empty(); });
  };
  const auto named = std::find_if(runs.begin(), runs.end(), names_patients);
  const StoredRun& source = named == runs.end() ? runs[0] : *named;
  Dataset data{.bags = {}, .classes = source.classes, .task = source.task, .group_noun = "bag"};
  std::set<std::string> patients;
  for (const std::string& id : runs[0].ids) {
    const StoredRun::Row& row = source.rows.at(id);
    Bag& bag = data.bags.emplace_back();
    bag.id = id;
    bag.target = row.target;
    if (!row.label.empty())
      bag.label = int(std::find(data.classes.begin(), data.classes.end(), row.label) - data.classes.begin());
    bag.patient = row.patient;
    bag.group = detail::lower_case(row.patient);
    if (!bag.group.empty() && !patients.insert(bag.group).second) data.group_noun = "patient";
  }
  return data;
}

RepeatedPredictions predictions_for(const Bags& bags, const StoredRun& run) {
  std::map<std::string, std::vector<Prediction>> by_repeat;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    for (const auto& [repeat, prediction] : run.rows.at(bags[i].id).by_repeat)
      by_repeat.try_emplace(repeat, bags.size()).first->second[i] = prediction;
  }
  RepeatedPredictions repeats;
  for (auto& entry : by_repeat) repeats.push_back(std::move(entry.second));
  return repeats;
}

}  // namespace

Comparison compare_runs(const std::vector<std::filesystem::path>& folders, std::uint64_t seed) {
  require(folders.size() >= 2, "a comparison needs the folders of at least two runs, not {}", folders.size());
  std::vector<StoredRun> stored = {app::read_stored_run(folders[0])};
  for (std::size_t i = 1; i < folders.size(); ++i) {
    stored.push_back(app::read_stored_run(folders[i], stored[0].classes));
    require_comparable(stored[0], folders[0].string(), stored[i], folders[i].string());
  }

  Comparison result{tested_bags(stored)};
  const Dataset& data = result.data;
  const auto task = task_of(data);
  for (std::size_t i = 0; i < folders.size(); ++i) {
    Comparison::Run run{folders[i], predictions_for(data.bags, stored[i])};
    if (stored[i].has_given_folds) detail::rank_within_folds(*task, data.bags, run.predictions);
    run.estimate = evaluate_with_intervals(*task, data.bags, run.predictions, seed);
    if (i > 0)
      run.difference =
          evaluate_difference(*task, data.bags, run.predictions, result.runs[0].predictions, seed);
    result.runs.push_back(std::move(run));
    if (stored[i].unit != "bag" && stored[i].unit != data.group_noun) {
      result.warnings.push_back(
          fmt::format("{} was grouped by {}, which its predictions.csv does not name. These intervals are by "
                      "{}, so they may be too narrow.",
                      folders[i].string(), stored[i].unit, data.group_noun));
    }
    if (stored[i].has_seen_bags) {
      result.warnings.push_back(fmt::format(
          "The model of {} has seen some of these bags or patients in training, so its figures flatter it.",
          folders[i].string()));
    }
  }
  const std::string too_few =
      too_few_for_intervals(*task, data.bags, result.runs[0].predictions, data.group_noun);
  if (!too_few.empty()) result.warnings.push_back(too_few);
  return result;
}

}  // namespace milgrad
