#include <milgrad/apps/cli/training_plan.hpp>

#include <fstream>
#include <set>

#include <milgrad/apps/cli/terminal.hpp>
#include <milgrad/apps/study/report/csv_files.hpp>
#include <milgrad/nn/training/stored_file.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad::app {
namespace {

bool is_unbalanced(const Dataset& data) {
  const std::vector<Index> sizes = class_sizes(data);
  return !sizes.empty() &&
         *std::max_element(sizes.begin(), sizes.end()) > 2 * *std::min_element(sizes.begin(), sizes.end());
}

/// A stored run goes on with the defaults that it began with. In format version 1, those are "lenet" for
/// images of every size, and a milder, shorter augmentation.
void keep_stored_defaults(const Flags& flags, const Dataset& data, Recipe& recipe) {
  if (flags.out.empty() || flags.overwrite) return;
  const Json run = Json::parse(std::ifstream(flags.out / "run.json"), nullptr, false);
  if (!run.contains("settings") || !run["settings"].is_object()) return;
  const Json stored = run["settings"].flatten();
  if (stored.value("/encoder", Json("lenet")) == "lenet") recipe.architecture.encoder = "lenet";
  if (recipe.name == "augmented" && recipe.architecture.input.rank() == 3 &&
      stored.value("/distortion/degrees", Json()) == 15) {
    recipe.training.epochs = int(std::clamp<Index>(7500 / std::ssize(data.bags), 100, 300));
    recipe.training.augmentation.distortion = {.degrees = 15, .scale = 0.15, .shear = 0.2, .shift = 0.07};
  }
}

void start_from(const Trained<Model>& init, const Flags& flags, Recipe& recipe) {
  const Architecture &own = init.architecture, data = recipe.architecture;
  init.require_input(data.input);
  require(init.members.empty(), "--init takes one network, and this file has an ensemble of {}",
          init.members.size());
  require(own.classes == data.classes, "--init has {} classes, but the data has {}", own.classes,
          data.classes);
  require(flags.model.value_or(own.model) == own.model && flags.embed.value_or(own.embed) == own.embed &&
              flags.hidden.value_or(own.hidden) == own.hidden &&
              flags.branches.value_or(own.branches) == own.branches &&
              flags.encoder.value_or(own.encoder) == own.encoder,
          "--init takes the architecture from its file, which has --model {} --embed {} --hidden {} "
          "--branches {} --encoder {}",
          own.model, own.embed, own.hidden, own.branches, own.encoder);
  recipe.architecture = own;
  recipe.architecture.input = data.input;
  recipe.training.normalize = false;
  recipe.start = init;
}

void apply_flags(const Flags& flags, const Dataset& data, const std::optional<Trained<Model>>& init,
                 Recipe& recipe) {
  if (init) start_from(*init, flags, recipe);
  Architecture& a = recipe.architecture;
  a.model = flags.model.value_or(a.model);
  a.encoder = flags.encoder.value_or(a.encoder);
  a.branches = flags.branches.value_or(a.branches);
  a.embed = flags.embed.value_or(a.embed);
  a.hidden = flags.hidden.value_or(a.hidden);
  a.dropout = flags.dropout.value_or(a.dropout);
  a.input_dropout = flags.input_dropout.value_or(a.input_dropout);

  TrainOptions& t = recipe.training;
  t.epochs = flags.epochs.value_or(t.epochs);
  t.optimizer = flags.optimizer.value_or(t.optimizer);
  t.lr =
      flags.lr.value_or(a.model == "transformer" ? t.lr / 5 : t.lr);  // at the usual rate it may never start
  t.weight_decay = flags.weight_decay.value_or(t.weight_decay);
  t.momentum = flags.momentum.value_or(t.momentum);
  t.batch_size = flags.batch_size.value_or(t.batch_size);
  t.patience = flags.patience.value_or(0);
  t.validation = flags.validation.value_or(t.patience > 0 ? 0.2 : 0);
  t.class_weights = flags.class_weights
                        ? flags.class_weights == "balanced"
                        : flags.recipe != "plain" && flags.command != "mnist" && is_unbalanced(data);
  t.max_instances = flags.max_instances;
  t.clip_norm = flags.clip_norm;
  t.chunk = flags.chunk;
  t.seed = flags.seed;
  t.on_warning = warn;
  recipe.members = flags.members;
  recipe.sensitivity = flags.sensitivity;
}

/// A flag holds for every candidate. One that cannot take it is dropped, as is one that it makes a copy.
void apply_flags_to_candidates(const Flags& flags, const Dataset& data,
                               const std::optional<Trained<Model>>& init, Recipe& recipe) {
  std::set<std::string> seen;
  std::vector<Recipe> kept;
  for (Recipe candidate : recipe.candidates) {
    const std::string own_model = candidate.architecture.model;
    apply_flags(flags, data, init, candidate);
    if (candidate.architecture.branches > 1 && !flags.model && !init && !own_model.ends_with("attention"))
      continue;
    Json settings = as_json(candidate);
    settings.erase("recipe");
    if (candidate.name.starts_with(own_model))
      candidate.name.replace(0, own_model.size(), candidate.architecture.model);
    if (seen.insert(settings.dump()).second) kept.push_back(candidate);
  }
  recipe.candidates = kept;
}

}  // namespace

std::optional<Trained<Model>> load_init(const Flags& flags) {
  return flags.init.empty() ? std::nullopt : std::optional(load_trained(flags.init));
}

Recipe recipe_from(const Flags& flags, const Dataset& data, const std::optional<Trained<Model>>& init) {
  const bool images = data.bags[0].shape.rank() == 4;
  require(!images || flags.input_dropout.value_or(0) == 0, "--input-dropout is for features, not images");
  require(images || !flags.encoder, "--encoder is for images, not features");
  require(data.task == "classification" ||
              (!flags.calibrate && flags.sensitivity == 0 && flags.class_weights != "balanced"),
          "--calibrate, --sensitivity and --class-weights are for classes, not for {}", data.task);
  require(flags.sensitivity == 0 || data.classes.size() == 2, "--sensitivity is for two classes, not {}",
          data.classes.size());
  const std::string name = flags.recipe.value_or(images ? "plain" : "augmented");
  Recipe recipe = name == "plain"  ? plain_recipe(data)
                  : name == "auto" ? auto_recipe(data)
                                   : augmented_recipe(data);
  keep_stored_defaults(flags, data, recipe);
  apply_flags_to_candidates(flags, data, init, recipe);
  apply_flags(flags, data, init, recipe);
  recipe.calibrate = flags.calibrate;

  const TrainOptions& t = recipe.training;
  require(t.patience == 0 || t.validation > 0, "--patience needs a --validation above 0");
  detail::network_for(recipe);  // a wrong architecture is refused before any folder is made
  if (t.class_weights && !flags.class_weights)
    inform(
        "note: the classes are unbalanced, so each counts equally in the loss (--class-weights none turns "
        "that off)");
  if (t.augmentation.redraw_negatives)
    inform("note: negative bags are redrawn, which assumes that a negative bag has no positive instance");
  return recipe;
}

std::vector<std::vector<Fold>> given_splits(const Flags& flags, const Bags& bags) {
  for (const std::string& column : flags.by) column_of(bags, column);  // refused before any work is done
  if (!flags.splits.empty()) return read_splits(flags.splits, bags);
  if (!flags.split_column.empty()) return {folds_from_column(bags, flags.split_column)};
  if (!flags.leave_out.empty()) return {leave_out(bags, flags.leave_out)};
  return {};
}

Json settings_of(const Recipe& recipe) {
  Json settings = as_json(recipe);
  double weights_sum = 0;  // tells one file's weights from another's, wherever it lies
  for (const Variable& weight : recipe.start ? recipe.start->network->parameters() : std::vector<Variable>())
    weights_sum += sum(weight.value()).item();
  settings["init_checksum"] = recipe.start ? Json(weights_sum) : Json();
  return settings;
}

Json settings_of(const Recipe& recipe, const DataCheck& check, const std::vector<std::vector<Fold>>& splits) {
  Json settings = settings_of(recipe);
  settings["task"] = check.data.task;
  settings["data_fingerprint"] = fmt::format("{:016x}", check.fingerprint);
  settings["splits_fingerprint"] = splits.empty() ? Json() : Json(detail::fingerprint_of(splits));
  return settings;
}

Fitted train_in(const RunFolder& folder, const Dataset& data, Recipe recipe) {
  Progress progress;
  TrainOptions& options = recipe.training;
  options.checkpoint = folder / "checkpoint.safetensors";
  options.on_step = [&](double done) { progress.show(done); };
  options.on_epoch = [&](const Epoch& epoch) {
    const std::string validation =
        epoch.validation ? fmt::format("  validation loss {:.4f}", epoch.validation->loss) : "";
    const std::string accuracy =
        std::isnan(epoch.accuracy) ? "" : fmt::format("  accuracy {:.3f}", epoch.accuracy);
    progress.announce(fmt::format("epoch {}/{}  loss {:.4f}{}{}  {:.2f} s", epoch.number, options.epochs,
                                  epoch.loss, validation, accuracy, progress.seconds()),
                      double(epoch.number) / options.epochs);
  };
  Fitted fitted = fit_recipe(data, recipe, folder.jobs(progress, "member"), folder / "model.safetensors");
  write_history(folder / "history.csv", fitted.history);
  return fitted;
}

}  // namespace milgrad::app
