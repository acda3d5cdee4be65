// What to train and how, from the flags.
#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/study/runs/migrations.hpp>

namespace milgrad::app {

std::optional<Trained<Model>> load_init(const Flags& flags) {
  return flags.init.empty() ? std::nullopt : std::optional(load_model_file(flags.init));
}

Trained<Model> load_model_file(const std::filesystem::path& file) {
  Trained<Model> model = load_trained(file);
  const auto beside = [&](const char* name) { return std::filesystem::exists(file.parent_path() / name); };
  const bool is_of_killed_run =
      file.filename() == "model.safetensors" && beside("run.json") && !beside("metrics.json");
  if (is_of_killed_run) model.origin.is_finished = false;  // formats 1 and 2 do not store it
  if (!model.origin.is_finished) warn(unfinished_model);
  return model;
}

Recipe recipe_from(const Flags& flags, const Dataset& data, const std::optional<Trained<Model>>& init) {
  Settings given = flags.settings;
  given.insert({{"seed", std::to_string(flags.seed)}, {"chunk_size", std::to_string(flags.chunk)}});
  if (flags.command == "mnist") given.emplace("class_weights", "none");
  const Json stored = run_to_go_on_with(flags)["settings"];
  if (stored.is_object()) given.merge(detail::first_defaults_of(stored, data));
  Recipe recipe = make_recipe(data, given, init);
  if (stored.contains("candidates") && stored["candidates"].size() + 1 == recipe.candidates.size())
    recipe.candidates.pop_back();  // format version 2 had no sum among them
  recipe.training.on_warning = warn;

  const TrainOptions& t = recipe.training;
  detail::network_for(recipe);  // a wrong architecture is refused before any folder is made
  if (t.class_weights && !given.contains("class_weights"))
    inform(
        "note: the classes are unbalanced, so each counts equally in the loss (--class-weights none turns "
        "that off)");
  if (t.augmentation.redraw_negatives)
    inform("note: negative bags are redrawn, which assumes that a negative bag has no positive instance");
  return recipe;
}

Json settings_of(const Recipe& recipe) {
  Json settings = detail::as_json(recipe);
  double weights_sum = 0;  // tells one file's weights from another's, wherever it lies
  for (const Variable& weight : recipe.start ? recipe.start->network->parameters() : std::vector<Variable>())
    weights_sum += sum(weight.value()).item();
  settings["init_checksum"] = recipe.start ? Json(weights_sum) : Json();
  return settings;
}

Fitted train_in(const RunFolder& folder, const Dataset& data, Recipe recipe) {
  const auto progress = std::make_shared<Progress>();
  TrainOptions& options = recipe.training;
  options.checkpoint = folder / "checkpoint.safetensors";
  options.on_step = [&](double done) { progress->show(done); };
  options.on_epoch = [&](const Epoch& epoch) {
    const std::string validation =
        epoch.validation ? fmt::format("  validation loss {:.4f}", epoch.validation->loss) : "";
    const std::string accuracy =
        std::isnan(epoch.accuracy) ? "" : fmt::format("  accuracy {:.3f}", epoch.accuracy);
    progress->announce(fmt::format("epoch {}/{}  loss {:.4f}{}{}  {:.2f} s", epoch.number, options.epochs,
                                   epoch.loss, validation, accuracy, progress->seconds()),
                       double(epoch.number) / options.epochs);
  };
  Fitted fitted = fit_recipe(data, recipe, folder.jobs("member", progress), folder / "model.safetensors");
  write_history(folder / "history.csv", fitted.history);
  return fitted;
}

}  // namespace milgrad::app
