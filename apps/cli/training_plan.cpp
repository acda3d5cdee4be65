#include <milgrad/apps/cli/training_plan.hpp>

#include <milgrad/apps/cli/terminal.hpp>
#include <milgrad/apps/report/csv_files.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/tensor/random.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad::app {
namespace {

bool is_unbalanced(const Dataset& data) {
  const std::vector<Index> sizes = class_sizes(data);
  return *std::max_element(sizes.begin(), sizes.end()) > 2 * *std::min_element(sizes.begin(), sizes.end());
}

}  // namespace

std::optional<TrainedModel> load_init(const Flags& flags) {
  return flags.init.empty() ? std::nullopt : std::optional(load_model(flags.init));
}

TrainingPlan::TrainingPlan(const Flags& flags, const Dataset& data, std::optional<TrainedModel> init)
    : init_(std::move(init)) {
  const bool images = data.bags[0].shape.rank() == 4;
  require(!images || flags.input_dropout.value_or(0) == 0, "--input-dropout is for features, not images");
  recipe_name_ = flags.recipe.value_or(images ? "plain" : "augmented");
  recipe = recipe_name_ == "plain" ? plain_recipe(data) : augmented_recipe(data);
  if (init_) start_from_init(flags);

  Architecture& a = recipe.architecture;
  a.model = flags.model.value_or(a.model);
  a.branches = flags.branches.value_or(a.branches);
  a.embed = flags.embed.value_or(a.embed);
  a.hidden = flags.hidden.value_or(a.hidden);
  a.dropout = flags.dropout.value_or(a.dropout);
  a.input_dropout = flags.input_dropout.value_or(a.input_dropout);

  TrainOptions& t = recipe.training;
  t.epochs = flags.epochs.value_or(t.epochs);
  t.optimizer = flags.optimizer.value_or(t.optimizer);
  t.lr = flags.lr.value_or(t.lr);
  t.weight_decay = flags.weight_decay.value_or(t.weight_decay);
  t.momentum = flags.momentum.value_or(t.momentum);
  t.batch_size = flags.batch_size.value_or(t.batch_size);
  t.patience = flags.patience.value_or(0);
  t.validation = flags.validation.value_or(t.patience > 0 ? 0.2 : 0);
  t.class_weights = flags.class_weights
                        ? flags.class_weights == "balanced"
                        : flags.recipe != "plain" && flags.command != "mnist" && is_unbalanced(data);
  t.chunk = flags.chunk;
  t.seed = flags.seed;

  require(t.patience == 0 || t.validation > 0, "--patience needs a --validation above 0");
  make_network();  // a wrong architecture is refused before any folder is made
  if (t.class_weights && !flags.class_weights)
    inform(
        "note: the classes are unbalanced, so each counts equally in the loss (--class-weights none turns "
        "that off)");
  if (t.augmentation.redraw_negatives)
    inform("note: negative bags are redrawn, which assumes that a negative bag has no positive instance");
}

void TrainingPlan::start_from_init(const Flags& flags) {
  const Architecture &own = init_->architecture, data = recipe.architecture;
  init_->require_input(data.input);
  require(own.classes == data.classes, "--init has {} classes, but the data has {}", own.classes,
          data.classes);
  require(flags.model.value_or(own.model) == own.model && flags.embed.value_or(own.embed) == own.embed &&
              flags.hidden.value_or(own.hidden) == own.hidden &&
              flags.branches.value_or(own.branches) == own.branches,
          "--init takes the architecture from its file, which has --model {} --embed {} --hidden {} "
          "--branches {}",
          own.model, own.embed, own.hidden, own.branches);
  recipe.architecture = own;
  recipe.architecture.input = data.input;
  recipe.training.normalize = false;
  normalization = init_->network->normalization;
}

Json TrainingPlan::settings() const {
  Json settings = {{"recipe", recipe_name_}};
  settings.update(as_json(recipe));
  double weights_sum = 0;  // tells one file's weights from another's, wherever it lies
  for (const Variable& weight : init_ ? init_->network->parameters() : std::vector<Variable>())
    weights_sum += sum(weight.value()).item();
  settings["init_checksum"] = init_ ? Json(weights_sum) : Json();
  return settings;
}

std::unique_ptr<MilModel> TrainingPlan::make_network() const {
  std::unique_ptr<MilModel> network = make_model(recipe.architecture);
  if (init_) network->load_state(init_->network->state());
  network->normalization = normalization;
  return network;
}

std::pair<TrainedModel, History> TrainingPlan::train(const Dataset& data, const RunFolder& folder) const {
  manual_seed(recipe.training.seed);
  const TrainedModel model{recipe.architecture, make_network(), data.classes, data.feature_names};
  Progress progress;
  TrainOptions options = recipe.training;
  options.checkpoint = folder / "checkpoint.safetensors";
  options.on_checkpoint = [&] { save_model(folder / "model.safetensors", model); };
  options.on_step = [&](double done) { progress.show(done); };
  options.on_epoch = [&](const Epoch& epoch) {
    const std::string validation =
        epoch.validation ? fmt::format("  validation loss {:.4f}", epoch.validation->loss) : "";
    progress.announce(fmt::format("epoch {}/{}  loss {:.4f}{}  accuracy {:.3f}  {:.2f} s", epoch.number,
                                  options.epochs, epoch.loss, validation, epoch.accuracy, progress.seconds()),
                      double(epoch.number) / options.epochs);
  };
  const History history = fit(*model.network, data.bags, options);
  options.on_checkpoint();
  write_history(folder / "history.csv", history);
  return {model, history};
}

}  // namespace milgrad::app
