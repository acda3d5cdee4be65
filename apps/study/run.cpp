#include <milgrad/apps/study/run.hpp>

#include <chrono>

#include <milgrad/apps/study/calibration.hpp>
#include <milgrad/apps/study/runs/identity.hpp>

namespace milgrad {
namespace {

using namespace app;
using Goal = Plan::Goal;

constexpr std::size_t most_named_bags = 10;

/// The given split, or all bags for training. If it has no validation bags, it gets those that `fit` would.
Fold training_fold(const TrainOptions& training, const Bags& bags, const Splits& given) {
  require(given.empty() || (given.size() == 1 && given[0].size() == 1),
          "train takes one split, of train, val and test; for several folds, use cv");
  Fold fold = given.empty() ? Fold{"1", std::vector(bags.size(), Role::train)} : given[0][0];
  Bags candidates = with_role(bags, fold, Role::train);
  require(!candidates.empty(), "the split has no training bags");
  if (std::ranges::count(fold.roles, Role::validation) > 0) return fold;
  const std::vector<Index> positions = positions_with(fold, Role::train);
  for (std::size_t i = 0; i < positions.size(); ++i) candidates[i].id = std::to_string(positions[i]);
  for (const Bag& bag : hold_out(candidates, training.validation, training.seed).held_out)
    fold.roles[std::stoul(bag.id)] = Role::validation;
  return fold;
}

Splits splits_of(const Plan& plan, const Bags& bags, const Splits& given) {
  const TrainOptions& training = plan.recipe.training;
  if (plan.goal == Goal::predict) return {{Fold{"1", std::vector(bags.size(), Role::test)}}};
  if (plan.goal == Goal::train) return {{training_fold(training, bags, given)}};
  return given.empty() ? random_splits(bags, plan.folds, plan.repeats, training.seed) : given;
}

std::string method_of(const Plan& plan, const Dataset& data, bool is_given) {
  if (plan.goal != Goal::cv) return "";
  if (!plan.leave_out.empty()) return fmt::format("with each value of '{}' left out in turn", plan.leave_out);
  if (is_given) return "on the given splits";
  const std::string repeats = plan.repeats > 1 ? fmt::format("{} x ", plan.repeats) : "";
  std::string drawn = fmt::format("in {}{}-fold cross-validation", repeats, plan.folds);
  const std::vector<std::string> unused = columns_with_role(data, "split");
  if (unused.empty()) return drawn;
  return fmt::format("{} on folds of its own (to use column {}, give {})", drawn, in_quotes(unused[0]),
                     OptionName{"split_column"});
}

/// Those that any of the folds has in this role.
std::vector<Index> bags_with(Role role, const Splits& splits) {
  std::set<Index> all;
  for (const std::vector<Fold>& folds : splits) {
    for (const Fold& fold : folds)
      std::ranges::copy(positions_with(fold, role), std::inserter(all, all.end()));
  }
  return {all.begin(), all.end()};
}

/// A setting that this run would never read is a mistake of the user's.
void refuse_idle_settings(const Plan& plan, const Dataset& data, const Splits& given, const Splits& splits) {
  const TrainOptions& training = plan.recipe.training;
  const bool is_implied = training.patience > 0 && training.validation == validation_for_patience;
  require(training.validation == 0 || is_implied || bags_with(Role::validation, given).empty(),
          "{} changes nothing, as the split has its own validation bags", OptionName{"validation"});
  require(plan.by.empty() || !bags_with(Role::test, splits).empty(),
          "{} is for new bags, and there are no test bags: use cv, or give a split", OptionName{"by"});
  for (const std::string& column : plan.by) {
    const std::vector<std::string> values = column_of(data, column);
    const std::size_t count = std::set(values.begin(), values.end()).size();
    require(count <= 200, "{} {}: its {} values are past the limit of 200", OptionName{"by"}, column, count);
  }
}

/// The models that were trained before this run.
std::vector<Trained<Model>> earlier_models(const Plan& plan) {
  if (plan.goal == Goal::predict) return plan.models;
  return plan.recipe.start ? std::vector{*plan.recipe.start} : std::vector<Trained<Model>>();
}

void look_at_unfinished_models(const Plan& plan, Audit& audit) {
  for (const Trained<Model>& model : earlier_models(plan)) {
    if (model.origin.is_finished) continue;
    const std::string text = fmt::format(
        "The model is from a run that did not finish. Run that command with {}", OptionName{"resume"});
    if (model.origin.awaits_calibration && plan.goal == Goal::predict)
      audit.add("unfinished-model", text + ", or its probabilities are not calibrated.");
    else
      audit.add("early-model", text + " for the fully trained one.");
  }
}

/// Finds the bags to be tested that an earlier model has seen. `predict` does not score them, and training
/// does not start from such a model.
void look_for_overlap(const Plan& plan, const Dataset& data, Splits& splits, Results& results) {
  const std::vector<Provenance> known = mapped(earlier_models(plan), &Trained<Model>::provenance);
  const std::vector<Index> tested = bags_with(Role::test, splits);
  if (known.empty() || tested.empty()) return;
  results.is_overlap_checked =
      std::ranges::none_of(known, [](const Provenance& one) { return one.bags.empty(); });
  results.familiarity = overlap(known, data);

  const auto report = [&](const std::string& name, const std::string& are, const auto& is_seen) {
    std::vector<Index> seen = tested;
    std::erase_if(seen, [&](Index i) { return !is_seen(results.familiarity[i]); });
    if (seen.empty()) return;
    const std::vector<std::string> ids = mapped(picked(data.bags, seen), &Bag::id);
    const std::string cause = fmt::format("{} of the {} to test {} seen in the training of the", ids.size(),
                                          counted(tested.size(), "bag"), are);
    const std::string names = in_quotes(ids, most_named_bags);
    if (plan.goal != Goal::predict) {
      results.audit.add("seen-by-init",
                        fmt::format("{} {} model: {}. Start from a model of other patients", cause,
                                    OptionName{"Recipe::start"}, names),
                        ids);
    } else if (results.audit.add(name, fmt::format("{} model, and are in no test figure: {}", cause, names),
                                 ids)) {
      for (const Index i : seen) splits[0][0].roles[i] = Role::unused;
    }
  };
  report("seen-bags", "were", [](const Familiarity& bag) { return bag.seen_bag; });
  report("seen-patients", "have the id of a patient who was",
         [](const Familiarity& bag) { return bag.seen_patient && !bag.seen_bag; });
}

void mark_unusual_bags(const std::vector<Trained<Model>>& models, const Dataset& data,
                       const std::vector<Index>& positions, Results& results) {
  if (positions.empty()) return;
  const std::vector<std::string> found = oddities(mapped(models, ranges_of), data.subset(positions));
  results.familiarity.resize(data.bags.size());
  std::vector<std::string> ids, reasons;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (found[i].empty()) continue;
    results.familiarity[positions[i]].oddity = found[i];
    ids.push_back(data.bags[positions[i]].id);
    if (reasons.size() < 3) reasons.push_back(fmt::format("Bag {}: {}", in_quotes(ids.back()), found[i]));
  }
  if (ids.empty()) return;
  results.audit.add(
      "unusual-bags",
      fmt::format("The predictions mark {} as unlike those that the model was trained on, and so "
                  "doubtful. {}.",
                  counted(ids.size(), "bag"), fmt::join(reasons, ". ")),
      ids);
}

/// The bags as the model takes them. They are still known by their pixels, as features differ between CPUs.
Dataset encoded(const Plan& plan, Dataset data, Store& store) {
  if (!plan.extractor) return data;
  require(data.bags[0].shape.rank() == 4, "the model's encoder takes images, and the data has features");
  for (const Bag& bag : data.bags) {
    std::vector<std::uint64_t>& hashes = data.details[bag.id].part_hashes;
    if (hashes.empty()) hashes = {summary_of(bag).unordered_hash};
  }
  store.fill("milgrad-features",
             [&](const std::filesystem::path& folder) { data.bags = plan.extractor->encode(data, folder); });
  data.bags = summarised(data.bags);
  return data;
}

/// One model's predictions, of which those of the fold's test bags are its test.
void predict_with(const Trained<Model>& model, const Plan& plan, const Bags& bags, const Fold& fold,
                  Results& results) {
  const TrainOptions& options = plan.recipe.training;
  results.predictions.resize(bags.size());
  results.tested.repeats = {{std::vector(bags.size(), -1), results.predictions, {}}};
  results.tested.parts = {{0, fold}};
  for (std::size_t i = 0; i < bags.size(); ++i) {
    if (plan.is_brief && fold.roles[i] != Role::test) continue;
    if (plan.goal == Goal::predict && options.on_step) options.on_step(double(i) / double(bags.size()));
    results.predictions[i] = predict(*model.network, bags[i], options.chunk);
    if (!all_finite(logits_of({results.predictions[i]})))
      throw std::runtime_error(fmt::format(
          "the model gives bag '{}' a NaN or an infinity: its numbers are too large for the model",
          bags[i].id));
    if (fold.roles[i] != Role::test) continue;
    results.tested.repeats[0].folds[i] = 0;
    results.tested.repeats[0].predictions[i] = results.predictions[i];
  }
  results.networks = std::max<std::size_t>(1, model.members.size());
  results.calibration = model.network->calibration;
}

Scores mean_shares(const Recipe& recipe, const std::vector<std::vector<double>>& shares) {
  Scores chosen;
  for (std::size_t c = 0; c < recipe.candidates.size(); ++c) {
    double total = 0;
    for (const std::vector<double>& own : shares) total += own.at(c);
    chosen.emplace_back(recipe.candidates[c].name, total / double(shares.size()));
  }
  return chosen;
}

void cross_validate_plan(const Plan& plan, const Dataset& data, const Splits& splits, Store& store,
                         Results& results) {
  results.tested = cross_validate_in(store, data, plan.recipe, splits);
  results.is_whole = !results.tested.repeats.empty();
  if (!results.is_whole) return;
  results.predictions = results.tested.first_predictions();
  results.chosen = mean_shares(plan.recipe, mapped(results.tested.parts, &CvResult::Part::shares));
  results.has_baselines = true;
}

void train_plan(const Plan& plan, const Dataset& data, const Fold& fold, Store& store, Results& results) {
  Recipe recipe = plan.recipe;
  recipe.training.validation_bags = with_role(data.bags, fold, Role::validation);
  const auto start = std::chrono::steady_clock::now();
  const Fitted fitted = fit_in(store, data.subset(positions_with(fold, Role::train)), recipe);
  results.train_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  results.history = fitted.history;
  results.chosen = mean_shares(recipe, {fitted.shares});

  predict_with(fitted.model, plan, data.bags, fold, results);
  const std::vector<Index> tested = positions_with(fold, Role::test);
  if (plan.is_brief || tested.empty()) return;
  add_statistics(results.tested, *task_of(data), data.bags, recipe.training.seed, false);
  results.has_baselines = true;
  mark_unusual_bags({fitted.model}, data, tested, results);
}

void predict_plan(const Plan& plan, const Dataset& data, const Fold& fold, Results& results) {
  const Trained<Model> model = plan.models.size() == 1 ? plan.models[0] : mean_of_models(plan.models);
  predict_with(model, plan, data.bags, fold, results);
  mark_unusual_bags(plan.models, data, positions_where(data.bags.size(), [](Index) { return true; }),
                    results);
}

/// Labels that cannot be trained on are refused, and a promise that cannot be kept is told.
void look_at_training(const Recipe& recipe, const Dataset& data, const Splits& splits, Audit& audit) {
  std::string too_few;
  for (const Fold& fold : splits[0]) {
    const Dataset training = data.subset(positions_with(fold, Role::train));
    task_of(data)->objective(training.bags, recipe.architecture.outputs(), {});
    if (too_few.empty()) too_few = too_few_for_sensitivity(labels_by_patient(training), recipe.sensitivity);
  }
  if (!too_few.empty()) audit.add("few-positives", too_few);
}

std::string model_name_of(const Plan& plan) {
  if (plan.goal == Goal::predict) return plan.models[0].architecture.model;
  return plan.recipe.candidates.empty() ? plan.recipe.architecture.model : "auto";
}

}  // namespace

Results run(const Plan& plan, const Cohort& cohort, Store& store) {
  require(!cohort.data.bags.empty(), "there are no bags");
  require(plan.goal != Goal::predict || !plan.models.empty(), "a plan to predict needs a model");
  Results results{.goal = plan.goal, .audit = cohort.audit, .model = model_name_of(plan)};
  results.audit.allowed.insert(plan.allow.begin(), plan.allow.end());
  Dataset data = cohort.data;
  data.bags = summarised(data.bags);

  const Splits given = given_splits(plan, data, results.audit);
  Splits splits = splits_of(plan, data.bags, given);
  results.has_given_split = !given.empty();
  results.method = method_of(plan, data, results.has_given_split);
  refuse_idle_settings(plan, data, given, splits);
  if (plan.goal == Goal::cv) require_testable(*task_of(data), data.bags, splits);
  if (plan.goal != Goal::predict) look_at_training(plan.recipe, data, splits, results.audit);
  look_at_unfinished_models(plan, results.audit);
  look_for_overlap(plan, data, splits, results);
  results.audit.require_passed();

  store.begin(identity_of(plan, data, given, splits));
  data = encoded(plan, std::move(data), store);
  if (plan.goal == Goal::cv) cross_validate_plan(plan, data, splits, store, results);
  if (plan.goal == Goal::train) train_plan(plan, data, splits[0][0], store, results);
  if (plan.goal == Goal::predict) predict_plan(plan, data, splits[0][0], results);
  if (results.is_whole) score(plan, data, results);
  return results;
}

Results run(const Plan& plan, const Cohort& cohort) {
  Store in_memory;
  return run(plan, cohort, in_memory);
}

}  // namespace milgrad
