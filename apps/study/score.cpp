// From a run's predictions to its scores, and to what those say of the model.
#include <milgrad/apps/study/run.hpp>

namespace milgrad::app {
namespace {

/// Nothing, if no bag is both labelled and tested. `lone` is the unit where each group has one bag.
std::optional<Scored> with_intervals(const Task& task, const Dataset& data,
                                     const RepeatedPredictions& repeats, std::uint64_t seed,
                                     const std::string& lone = "bag") {
  const std::size_t count = scored_bags(task, data.bags, repeats).size();
  if (count == 0) return std::nullopt;
  const bool is_grouped = groups_of(data.bags).size() < data.bags.size();
  return Scored{evaluate_with_intervals(task, data.bags, repeats, seed), is_grouped ? data.group_noun : lone,
                count};
}

/// Bags that the model has seen get no interval.
std::optional<Scored> of_role(Role role, const Task& task, const Bags& bags, const Results& results) {
  const Fold& fold = results.tested.parts[0].fold;
  const Bags own = with_role(bags, fold, role);
  const Metrics metrics = evaluate(task, own, with_role(results.predictions, fold, role));
  if (metrics.scores.empty()) return std::nullopt;
  return Scored{{metrics, {}, {}}, "", own.size()};
}

void score_classes(const Dataset& data, const RepeatedPredictions& repeats, Results& results) {
  const std::vector<int> labels =
      picked(labels_of(data.bags), scored_bags(Classification(), data.bags, repeats));
  for (const Metrics& metrics : evaluate_classes(data.bags, repeats)) {
    const auto count = std::size_t(std::ranges::count(labels, int(results.by_class.size())));
    results.by_class.push_back({{metrics, {}, {}}, "", count});
  }
}

/// There are none if most patients' bags differ in label.
void score_patients(const Task& task, const Dataset& data, const RepeatedPredictions& repeats,
                    std::uint64_t seed, Results& results) {
  const std::size_t all = groups_of(labels_by_patient(data)).size();
  if (all == data.bags.size()) return;
  const auto [patients, pooled] = pool_by_patient(data, repeats);
  if (2 * patients.size() < all) return;
  results.patients =
      with_intervals(task, {.bags = patients, .group_noun = data.group_noun}, pooled, seed, "patient");
  results.mixed_patients = all - patients.size();
}

std::map<std::string, Scored> by_value(const std::string& column, const Task& task, const Dataset& data,
                                       const RepeatedPredictions& repeats, std::uint64_t seed) {
  const std::vector<std::string> values = column_of(data, column);
  std::map<std::string, std::vector<Index>> members;
  for (const Index i : scored_bags(task, data.bags, repeats))
    members[values[i].empty() ? "(none)" : values[i]].push_back(i);
  // Within one value of the column that groups the bags, they are tied only by their patients.
  const Bags bags = plain_name(column) == plain_name(data.group_noun) ? labels_by_patient(data) : data.bags;
  std::map<std::string, Scored> scores;
  for (const auto& [value, positions] : members) {
    RepeatedPredictions own;
    for (const std::vector<Prediction>& repeat : repeats) own.push_back(picked(repeat, positions));
    const Bags chosen = picked(bags, positions);
    const bool is_one_group = groups_of(chosen).size() == 1;
    const Dataset part{is_one_group ? picked(labels_by_patient(data), positions) : chosen};
    scores[value] = with_intervals(task, part, own, seed).value();
  }
  return scores;
}

/// A column that predicts the label may be what the model has learned.
void score_column_alone(const std::string& column, const Task& task, const Dataset& data, const Plan& plan,
                        Results& results) {
  const std::vector<std::string> values = column_of(data, column);
  if (results.column_alone.contains(column) || std::set(values.begin(), values.end()).size() < 2) return;
  Estimate alone;
  try {
    alone = evaluate_column_alone(task, data, values, plan.recipe.training.seed);
  } catch (const Error&) {
    return;  // there are too few labels to tell
  }
  results.column_alone[column] = alone;
  const Task::Figure main = task.figures()[0];
  if (!(alone.low[main.key] > task.chance()) || column == plan.leave_out) return;
  results.audit.add(
      "confounder",
      fmt::format("The column {} alone predicts the label ({} {:.3f}), so the model may be recognising "
                  "that. For the figure on a new {}, give cv {} {}.",
                  in_quotes(column), main.title, alone.mean[main.key], column, OptionName{"leave_out"},
                  column));
}

std::optional<double> threshold_of(const std::vector<Prediction>& predictions) {
  std::map<int, double> of_fold;
  for (const Prediction& one : predictions) {
    if (one.logits.size() == 1 && (one.range || one.threshold != 0))
      of_fold[one.fold] = Prediction{.logits = {one.threshold}, .range = one.range}.probabilities()[1];
  }
  double total = 0;
  for (const auto& fold : of_fold) total += fold.second;
  return of_fold.empty() ? std::nullopt : std::optional(total / double(of_fold.size()));
}

/// The baselines and the interval are there to catch a figure that means less than it seems.
void judge_against_chance(const Task& task, Results& results) {
  const Task::Figure main = task.figures()[0];
  const CvResult& tested = results.tested;
  const double chance = task.chance(), low = tested.low[main.key],
               size_alone = tested.size_baseline[main.key];
  if (tested.high[main.key] < chance)
    results.audit.add("weak-model",
                      fmt::format("The {}'s interval lies wholly below {}: the model does worse than "
                                  "chance, as one often does that has learned nothing.",
                                  main.title, chance));
  else if (low <= chance)
    results.audit.add("weak-model",
                      fmt::format("The {}'s interval includes {}: the model may be no better than chance.",
                                  main.title, chance));
  if (size_alone > chance + 0.1 && size_alone >= low)
    results.audit.add("confounder",
                      "The size of a bag alone predicts its label about as well as the model does.");
}

void judge_learning(Results& results) {
  double first = 0, last = 0;
  for (const CvResult::Part& part : results.tested.parts) {
    if (part.history.epochs.size() < 2) continue;
    first += part.history.epochs.front().loss;
    last += part.history.epochs.back().loss;
  }
  if (last <= 0.97 * first) return;
  results.audit.add(
      "weak-model",
      fmt::format("Training has hardly got going: the loss fell by under 3%. Raise {}, or vary {}.",
                  OptionName{"epochs"}, OptionName{"lr"}));
}

}  // namespace

void score(const Plan& plan, const Dataset& data, Results& results) {
  const std::shared_ptr<const Task> task = task_of(data);
  const std::uint64_t seed = plan.recipe.training.seed;
  const RepeatedPredictions repeats = results.tested.predictions();
  if (plan.goal == Plan::Goal::train) {
    results.train = of_role(Role::train, *task, data.bags, results);
    results.validation = of_role(Role::validation, *task, data.bags, results);
  }
  if (data.has_classes()) results.threshold = threshold_of(results.predictions);
  results.test = with_intervals(*task, data, repeats, seed);
  if (results.test) {
    if (data.has_classes()) score_classes(data, repeats, results);
    score_patients(*task, data, repeats, seed, results);
    for (const std::string& column : plan.by)
      results.by[column] = by_value(column, *task, data, repeats, seed);
    results.instances = score_instances(data.specimens(), results.tested.first_predictions());
  }

  std::vector<std::string> columns = columns_with_role(data, "site");
  columns.insert(columns.end(), plan.by.begin(), plan.by.end());
  if (!plan.leave_out.empty()) columns.push_back(plan.leave_out);
  for (const std::string& column : columns) score_column_alone(column, *task, data, plan, results);

  if (results.has_baselines) judge_against_chance(*task, results);
  judge_learning(results);
  for (const std::string& text : warnings_about(data, results.predictions, results.model))
    results.audit.add("weak-model", text);
}

}  // namespace milgrad::app
