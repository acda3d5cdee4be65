#include <milgrad/apps/cli/commands/commands.hpp>

namespace milgrad::app {
namespace {

/// The given split, or all bags for training. If it has no validation bags, it gets those that `fit` would.
Fold fold_for(const Flags& flags, const Splits& given, const Dataset& data, double validation) {
  const Bags& bags = data.bags;
  require(given.empty() || (given.size() == 1 && given[0].size() == 1),
          "train takes one split, of train, val and test; for several folds, use cv");
  Fold fold = given.empty() ? Fold{"1", std::vector(bags.size(), Role::train)} : given[0][0];
  require_separate(data, fold);
  const Bags training = detail::with_role(bags, fold, Role::train);
  require(!training.empty(), "the split has no training bags");
  if (std::ranges::count(fold.roles, Role::validation) > 0) return fold;
  std::map<std::string, std::size_t> position;
  for (std::size_t i = 0; i < bags.size(); ++i) position[bags[i].id] = i;
  for (const Bag& bag : hold_out(training, validation, flags.seed).held_out)
    fold.roles[position[bag.id]] = Role::validation;
  return fold;
}

std::vector<Prediction> only(Role role, const Fold& fold, std::vector<Prediction> predictions) {
  for (std::size_t i = 0; i < predictions.size(); ++i) {
    if (fold.roles[i] != role) predictions[i] = {};
  }
  return predictions;
}

}  // namespace

void run_train(const Flags& flags) {
  const std::optional<Trained<Model>> init = load_init(flags);
  const CheckedData check = load_data(flags, init, true);
  const Dataset& data = check.data;
  Recipe recipe = recipe_from(flags, data, init);
  const Fold fold = fold_for(flags, check.splits, data, recipe.training.validation);
  Dataset training = data;
  training.bags = detail::with_role(data.bags, fold, Role::train);
  // Labels that cannot be trained on are refused before any folder is made.
  recipe.training.task->objective(training.bags, recipe.architecture.outputs(), {});
  recipe.training.validation_bags = detail::with_role(data.bags, fold, Role::validation);
  const RunFolder folder(flags, settings_of(recipe), &check);

  const Progress clock;
  const Fitted fitted = train_in(folder, training, recipe);
  Findings findings(folder, data, fmt::format("Training on {}", flags.data.string()), describe(data),
                    check.warnings);
  findings.results = {{"data", flags.data.string()},
                      {"classes", data.classes},
                      {"kept_epoch", fitted.history.kept_epoch},
                      {"train_seconds", clock.seconds()}};
  const std::vector<Prediction> predictions = predict(*fitted.model.network, data.bags, flags.chunk);

  findings.score_seen("train", only(Role::train, fold, predictions));
  findings.score_seen("validation", only(Role::validation, fold, predictions));
  findings.results["validation_bags"] = mapped(recipe.training.validation_bags, &Bag::id);
  const std::vector<Prediction> tested = only(Role::test, fold, predictions);
  const Bags test = detail::with_role(data.bags, fold, Role::test);
  const std::string caveat = test.empty()
                                 ? "These figures are from bags that trained the model or chose its epoch, "
                                   "so they flatter it. `milgrad cv` tells how it does on new bags."
                                 : "Only the test figures are from bags that the model has not seen. The "
                                   "charts and the bags are the test's.";
  findings.report.notice(caveat);
  findings.summary += fitted.model.members.empty()
                          ? fmt::format("The model is that of epoch {}.\n", fitted.history.kept_epoch)
                          : fmt::format("The model is an ensemble of {}.\n", fitted.model.members.size());
  findings.summary += caveat + "\n";
  findings.tell_calibration(fitted.model);
  findings.repeat_warning(too_few_for_sensitivity(training.bags, recipe.sensitivity));
  if (!test.empty()) {
    CvResult split;
    split.repeats = {{{}, tested, {}}};
    split.parts = {{0, fold}};
    detail::add_statistics(split, *recipe.training.task, data.bags, flags.seed);
    findings.score_with_baselines("test", split,
                                  recipe.candidates.empty() ? recipe.architecture.model : "auto");
    findings.warn_of_familiarity({fitted.model.provenance},
                                 data.subset(detail::positions_with(fold, Role::test)), "the model");
  }
  if (test.empty() && !flags.by.empty())
    findings.warn("--by is for new bags, and there are no test bags: use cv, or give a split.");
  findings.tell_choices(recipe, {fitted.shares});
  findings.report.learning_curves(fitted.history);
  findings.explain(predictions, fitted.model.architecture.model, "", test.empty() ? predictions : tested);
  write_predictions(folder / "predictions.csv", data, predictions,
                    check.splits.empty() ? std::nullopt : std::optional(fold));
  write_splits(folder / "splits.csv", data.bags, {{fold}});
  findings.finish();
}

}  // namespace milgrad::app
