// `cv`, `train` and `predict`: the flags give a plan, and the files a cohort.
#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/study/files/extractor.hpp>

namespace milgrad::app {
namespace {

/// What was found and done, from finding `first` on. Warnings come with the results.
void tell_findings(Audit audit, std::size_t first = 0) {
  audit.findings.erase(audit.findings.begin(), audit.findings.begin() + Index(first));
  for (const std::string& text : audit.texts(Finding::handled)) inform("note: " + text);
  for (const std::string& text : audit.texts(Finding::allowed)) inform("allowed: " + text);
}

std::optional<Extractor> extractor_for(const EncoderId& id) {
  if (id.name.empty()) return std::nullopt;
  const auto progress = std::make_shared<Progress>();
  Extractor extractor = load_extractor(id, {.on_download = download_progress()},
                                       [progress](double done) { progress->show(done); });
  inform(fmt::format("note: encoder: {}, with {} features", extractor.id.name, extractor.width));
  return extractor;
}

/// A model names its own. The flag then says where that is now.
EncoderId encoder_asked_for(const Settings& settings, const std::optional<Trained<Model>>& model) {
  const std::string name = pretrained_encoder_in(settings);
  if (!model) return {name};
  require(name.empty() || !model->encoder.name.empty(), "--encoder {}: the model takes no pretrained encoder",
          name);
  return name.empty() || !settings.contains("encoder") ? model->encoder
                                                       : EncoderId{name, "", model->encoder.checksum};
}

Recipe recipe_for(const std::optional<Extractor>& extractor, const Dataset& data, const Settings& settings,
                  const std::optional<Trained<Model>>& start) {
  Recipe recipe =
      extractor ? make_recipe(*extractor, data, settings, start) : make_recipe(data, settings, start);
  refuse_idle(settings, recipe);
  if (recipe.training.class_weights && !settings.contains("class_weights"))
    inform(
        "note: the classes are unbalanced, so each counts equally in the loss (--class-weights none turns "
        "that off)");
  if (recipe.calibrate && recipe.candidates.empty())
    inform("note: to calibrate, further models are trained on parts of the training bags");
  if (recipe.training.augmentation.redraw_negatives)
    inform("note: negative bags are redrawn, which assumes that a negative bag has no positive instance");
  return recipe;
}

}  // namespace

Cohort read_cohort(const Flags& flags, const ReadOptions& options) {
  DataCheck check = check_data(flags.data, options);
  for (const auto& [role, name, file] : check.data.schema.columns)
    inform(fmt::format("note: {}: {} in {}", role, in_quotes(name), file));
  for (const std::string& note : check.notes) inform("note: " + note);
  tell_findings(check.audit);
  check.require_usable();
  inform(describe(check.data));
  return check;
}

/// A flag may give what the model leaves open, but not contradict it. Training may go on with other labels.
ReadOptions read_options_for(const Flags& flags, const Settings& settings,
                             const std::optional<Trained<Model>>& model) {
  ReadOptions options = flags.read;
  options.labels_required = flags.command != "predict";
  options.bag_columns = flags.plan.by;
  for (const std::string& column : {flags.plan.split_column, flags.plan.leave_out}) {
    if (!column.empty()) options.bag_columns.push_back(column);
  }
  if (options.task.empty()) options.task = model ? model->task : "classification";
  if (!model) {
    options.imaging = imaging_for_recipe(settings, options.imaging);
    return reading_for_encoder(settings, options);
  }
  require(options.labels_required || options.task == model->task, "--task {}: the model is for {}",
          options.task, model->task);
  options.feature_names = model->feature_names;
  options.classes = model->classes;
  options.imaging = imaging_for_model(model->imaging, options.imaging);
  if (!model->encoder.name.empty()) options.least_encoded_side = 1;
  if (!options.labels_required) options.trained = model->schema;
  return options;
}

Plan plan_for(const Flags& flags, Plan::Goal goal, Cohort& cohort) {
  Plan plan = flags.plan;
  plan.goal = goal;
  plan.recipe.training.seed = flags.seed;
  if (flags.splits.empty()) return plan;
  std::set<std::string> absent;
  const bool leaves_bags_out = flags.read.skip_missing || !flags.read.where.empty();
  plan.splits = read_splits(flags.splits, cohort.data, leaves_bags_out ? &absent : nullptr);
  const std::vector<std::string> ids(absent.begin(), absent.end());
  if (!ids.empty())
    cohort.audit.add("skipped", "left out of the split, as they are not in the data: " + in_quotes(ids), ids);
  return plan;
}

Shown study_command(const Flags& flags) {
  const std::map<std::string, Plan::Goal> goals = {
      {"cv", Plan::Goal::cv}, {"train", Plan::Goal::train}, {"predict", Plan::Goal::predict}};
  const Plan::Goal goal = goals.at(flags.command);
  Store store = store_for(flags);
  const std::vector<Trained<Model>> models =
      goal == Plan::Goal::predict ? load_models(flags.model_file) : std::vector<Trained<Model>>();
  const std::optional<Trained<Model>> model = models.empty() ? load_init(flags) : models[0];
  const Settings settings = settings_for(flags, store);
  ReadOptions options = read_options_for(flags, settings, model);
  if (!model) options.imaging = store.as_the_run_began(options.imaging);
  const std::optional<Extractor> asked_for = extractor_for(encoder_asked_for(settings, model));

  Cohort cohort = read_cohort(flags, options);
  Plan plan = plan_for(flags, goal, cohort);
  plan.extractor = !model && is_pretrained_by_default(settings, cohort.data)
                       ? extractor_for({default_encoder})
                       : asked_for;
  if (model)
    model->require_input(plan.extractor ? Shape{plan.extractor->width}
                                        : cohort.data.bags[0].instance_shape());
  if (goal == Plan::Goal::predict) {
    plan.models = models;
    plan.about = {{"model_file", flags.model_file.string()}, {"data", flags.data.string()}};
  } else {
    plan.recipe = recipe_for(plan.extractor, cohort.data, settings, model);
  }
  show_progress_of(plan.recipe.training);
  if (goal == Plan::Goal::cv) plan.recipe.training.on_epoch = nullptr;  // the folds run side by side

  const Results results = run(plan, cohort, store);
  tell_findings(results.audit, cohort.audit.findings.size());
  Presentation presentation = flags.presentation;
  presentation.source = flags.data.string();
  for (const std::string& condition : flags.read.where) presentation.facts.push_back({"where", condition});
  return write_results(store, results, cohort.data, presentation);
}

}  // namespace milgrad::app
