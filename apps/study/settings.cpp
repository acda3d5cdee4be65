#include <milgrad/apps/study/settings.hpp>

#include <set>

#include <milgrad/apps/study/kernel_model.hpp>

namespace milgrad {
namespace {

using app::OptionName;
using app::Setting;

const std::map<std::string, Recipe (*)(const Dataset&)> named_recipes = {
    {"plain", plain_recipe}, {"augmented", augmented_recipe},
    {"auto", auto_recipe},   {"histology", histology_recipe},
    {"ct", ct_recipe},       {"pretrained", pretrained_recipe}};

bool is_unbalanced(const Dataset& data) {
  const std::vector<Index> sizes = app::class_sizes(data);
  return data.has_classes() && std::ranges::max(sizes) > 2 * std::ranges::min(sizes);
}

/// Half of a small cohort may teach a model far less than all of it does, and its models cost little.
bool is_small(const Dataset& data) {
  Index numbers = 0;
  for (const Bag& bag : data.bags) numbers += bag.shape.count();
  return data.bags.size() < 200 && numbers < 500'000 && data.bags[0].shape.rank() == 2;
}

void assign_all(const Settings& given, Recipe& recipe) {
  const std::vector<Setting> table = app::settings_of(recipe);
  for (const auto& [name, text] : given) {
    if (name == "candidates") continue;  // it names those to keep, and is for `prune_candidates`
    if (const auto row = std::ranges::find(table, name, &Setting::name); row != table.end()) {
      app::assign(*row, text);
    } else {
      require(name.starts_with("model."), "there is no setting '{}'", name);
      recipe.architecture.settings[name.substr(name.find('.') + 1)] = text;
    }
    recipe.defaults.erase(name);  // so it counts as changed, even if it is the default
  }
}

void start_from(const Trained<Model>& start, const Settings& given, Recipe& recipe) {
  const Architecture &own = start.architecture, data = recipe.architecture;
  const app::OptionName option{"Recipe::start"};
  start.require_input(data.input);
  require(start.members.empty(), "{} takes one network, and this file has an ensemble of {}", option,
          start.members.size());
  require(own.classes == data.classes, "{} has {} classes, but the data has {}", option, own.classes,
          data.classes);
  recipe.architecture = own;
  recipe.architecture.input = data.input;
  recipe.architecture.has_classes = data.has_classes;
  recipe.training.normalize = false;
  recipe.start = start;

  Recipe changed = recipe;
  assign_all(given, changed);
  const Settings before = app::as_text(recipe), after = app::as_text(changed);
  for (const char* name : {"model", "embed", "hidden", "branches", "encoder"}) {
    require(before.at(name) == after.at(name), "{} takes the architecture from its file, which has {} {}",
            option, app::OptionName{name}, before.at(name));
  }
}

/// The defaults that depend on other settings, or on the data.
void derive_defaults(const Dataset& data, const Settings& given, Recipe& recipe) {
  TrainOptions& training = recipe.training;
  if (!given.contains("lr") && recipe.architecture.model == "transformer")
    training.lr /= 5;  // at the usual rate it may never start
  if (!given.contains("max_instances") && recipe.architecture.model == "sum") training.max_instances = 0;
  if (!given.contains("validation") && training.patience > 0)
    training.validation = app::validation_for_patience;
  const bool is_as_in_the_paper = given.contains("recipe") && recipe.name == "plain";
  if (!given.contains("class_weights")) training.class_weights = !is_as_in_the_paper && is_unbalanced(data);
  if (!given.contains("calibrate")) recipe.calibrate = !is_as_in_the_paper && data.has_classes();
  const bool needs_five = recipe.sensitivity > 0 || !recipe.candidates.empty() || is_small(data);
  if (!given.contains("inner_folds") && !needs_five) recipe.inner_folds = 2;  // they cost one more model
}

void require_consistent(const Dataset& data, const Settings& given, const Recipe& recipe) {
  const bool images = recipe.architecture.input.rank() == 3;
  const app::OptionName sensitivity{"wanted_sensitivity"};
  require(!images || recipe.architecture.input_dropout == 0, "{} is for features, not images",
          app::OptionName{"input_dropout"});
  require(images || recipe.architecture.encoder == Architecture().encoder, "{} is for images, not features",
          app::OptionName{"encoder"});
  require(
      data.has_classes() || (!recipe.calibrate && recipe.sensitivity == 0 && !recipe.training.class_weights),
      "{}, {} and {} are for classes, not for {}", app::OptionName{"calibrate"}, sensitivity,
      app::OptionName{"class_weights"}, data.task);
  require(recipe.sensitivity == 0 || recipe.calibrate || !given.contains("calibrate"),
          "{} needs a calibration", sensitivity);
  require(recipe.sensitivity == 0 || data.classes.size() == 2, "{} is for two classes, not {}", sensitivity,
          data.classes.size());
  require(recipe.architecture.model != "sum" || recipe.training.max_instances == 0,
          "the sum model counts, so it must see whole bags: leave out {}", app::OptionName{"max_instances"});
  require(recipe.training.patience == 0 || recipe.training.validation > 0, "{} needs a {} above 0",
          app::OptionName{"patience"}, app::OptionName{"validation"});
}

/// Drops the candidates that cannot take the given settings, and those that these make copies of another.
void prune_candidates(const Settings& given, Recipe& recipe) {
  const Recipe resolved = app::with_candidates_resolved(recipe);
  std::set<Settings> seen;
  std::vector<Recipe> kept;
  for (std::size_t c = 0; c < recipe.candidates.size(); ++c) {
    Recipe candidate = recipe.candidates[c];
    const std::string own_model = candidate.architecture.model;
    const Architecture& network = resolved.candidates[c].architecture;
    if (network.branches > 1 && !given.contains("model") && !network.model.ends_with("attention")) continue;
    if (own_model == app::kernel_model && network.model != own_model) continue;
    if (network.model == "sum" && recipe.training.max_instances > 0) continue;
    Settings settings = app::as_text(resolved.candidates[c]);
    settings.erase("recipe");
    candidate.name.replace(0, own_model.size(), network.model);
    const bool is_wanted = !given.contains("candidates") ||
                           std::ranges::count(app::split_at('|', given.at("candidates")), candidate.name) > 0;
    if (seen.insert(settings).second && is_wanted) kept.push_back(candidate);
  }
  recipe.candidates = kept;
}

/// The candidate takes what was changed in the recipe, unless it was changed in the candidate too.
void inherit(Recipe recipe, Recipe& candidate) {
  const Settings theirs = app::as_text(recipe), own = app::as_text(candidate);
  const std::vector<Setting> from = app::settings_of(recipe), to = app::settings_of(candidate);
  for (std::size_t row = 0; row < to.size(); ++row) {
    const std::string& name = to[row].name;
    if (name == "recipe" || theirs.at(name) == recipe.defaults[name] ||
        own.at(name) != candidate.defaults[name])
      continue;
    std::visit([&]<class T>(T* value) { *value = *std::get<T*>(from[row].value); }, to[row].value);
  }
  if (recipe.start && !candidate.start) candidate.architecture = recipe.architecture;
  if (candidate.architecture.model == recipe.architecture.model)
    candidate.architecture.settings.merge(recipe.architecture.settings);
  const auto fill = [](auto& value, const auto& other) { value = value ? value : other; };
  fill(candidate.start, recipe.start);
  fill(candidate.normalization, recipe.normalization);
  fill(candidate.training.make_optimizer, recipe.training.make_optimizer);
  fill(candidate.training.schedule, recipe.training.schedule);
  candidate.training.task = recipe.training.task;
}

}  // namespace

std::vector<Index> app::class_sizes(const Dataset& data) {
  std::vector<Index> sizes(data.classes.size());
  for (const Bag& bag : data.bags) {
    if (bag.label != Bag::unlabelled) ++sizes.at(bag.label);
  }
  return sizes;
}

std::vector<Setting> app::settings_of(Recipe& recipe) {
  Architecture& a = recipe.architecture;
  std::vector<std::string> recipes;
  recipes.reserve(named_recipes.size());
  for (const auto& named : named_recipes) recipes.push_back(named.first);
  TrainOptions& o = recipe.training;
  Distortion& d = o.augmentation.distortion;
  return {
      {"recipe", &recipe.name,
       "plain: the optimiser alone. augmented (the default for features): regularisation; for images, "
       "distortions and redrawn negative bags. pretrained (the default for images from 96 pixels on): the "
       "features of a frozen encoder. histology: for small tiles of tissue. ct: for slices. auto: a blend of "
       "a few candidates",
       0, 0, recipes},
      {"model", &a.model, "The model (attention)", 0, 0, registered_models()},
      {"encoder", &a.encoder,
       "For images: a pretrained one's folder or its name on the hub, such as timm/resnet18.a1_in1k", 0, 0,
       encoder_names},
      {"embed", &a.embed, "The embedding's width (images: 500; features: 256)", 1, 65536},
      {"hidden", &a.hidden, "The attention's width (images: 128; features: 64)", 1, 65536},
      {"branches", &a.branches, "Attention branches (1)", 1, 1024},
      {"dropout", &a.dropout, "Dropout after the embedding (0; augmented features: 0.25)", 0, 0.999},
      {"input_dropout", &a.input_dropout, "Dropout on the features (0; augmented: 0.2)", 0, 0.999},
      {"conv_blocks", &a.conv_blocks},
      {"squash", &a.squash},
      {"views", &a.views},
      {"members", &recipe.members,
       "An ensemble of so many models (1); with auto, so many times the inner folds", 1, 100},
      {"calibrate", &recipe.calibrate,
       "Calibrate the probabilities (the default, but for the plain recipe and the demo)"},
      {"wanted_sensitivity", &recipe.sensitivity,
       "Calibrate, and set the threshold to find this share of the positives", 0, 1},
      {"inner_folds", &recipe.inner_folds, "", 2, 100},
      {"holds_probabilities", &recipe.holds_probabilities},
      {"epochs", &o.epochs, "Passes over the bags (20, or more if there are few)", 1, 100'000},
      {"optimizer", &o.optimizer, "The optimiser (adam)", 0, 0, {"adam", "adamw", "sgd"}},
      {"lr", &o.lr, "The learning rate (0.0005; augmented images: 0.0004)"},
      {"weight_decay", &o.weight_decay, "Weight decay (0.0001)", 0, 1e6},
      {"momentum", &o.momentum, "SGD's momentum (0.9)", 0, 0.999},
      {"batch_size", &o.batch_size, "Bags in a step; the loss is their mean (1)", 1, 1e6},
      {"class_weights",
       &o.class_weights,
       "By default, balanced if a class has over twice the bags of another, unless you ask for the plain "
       "recipe",
       0,
       0,
       {"none", "balanced"}},
      {"validation", &o.validation,
       "The share of the bags that chooses the epoch (0: the last epoch is kept)", 0, 0.999},
      {"patience", &o.patience,
       "Stop after so many epochs without a lower validation loss; implies a validation of 0.2", 0, 100'000},
      {"max_instances", &o.max_instances, "Draw at most so many instances from a bag at each step (0: all)",
       0, 1e9},
      {"clip_norm", &o.clip_norm, "Shorten a gradient that is longer (0: never)"},
      {"label_smoothing", &o.label_smoothing},
      {"cosine_schedule", &o.cosine_schedule},
      {"averaging", &o.averaging},
      {"distortion/degrees", &d.degrees},
      {"distortion/scale", &d.scale},
      {"distortion/shear", &d.shear},
      {"distortion/shift", &d.shift},
      {"mirror", &d.mirror},
      {"quarter_turns", &d.quarter_turns},
      {"stain", &d.stain},
      {"redraw_negatives", &o.augmentation.redraw_negatives},
      {"normalize", &o.normalize},
      {"robust_scaling", &o.robust_scaling},
      {"quartile_scaling", &o.quartile_scaling},
      {"chunk_size", &o.chunk},
      {"seed", &o.seed}};
}

Settings app::as_text(Recipe recipe) {
  Settings all;
  for (const Setting& setting : settings_of(recipe))
    all[setting.name] = std::visit([](const auto* value) { return fmt::to_string(*value); }, setting.value);
  return all;
}

void app::assign(const Setting& setting, const std::string& text) {
  const auto choose = [&](const std::vector<std::string>& choices) {
    const auto choice = std::ranges::find(choices, text);
    require(choice != choices.end(), "{} must be one of {}, not '{}'", app::OptionName{setting.name},
            fmt::join(choices, ", "), text);
    return choice - choices.begin();
  };
  const auto set = [&]<class T>(T* value) {
    if constexpr (std::same_as<T, std::string>) {
      *value = setting.choices[choose(setting.choices)];
    } else if constexpr (std::same_as<T, bool>) {
      const std::vector<std::string> truths = {"false", "true"};
      const bool is_plain = setting.choices.empty() || std::ranges::count(truths, text) > 0;
      *value = choose(is_plain ? truths : setting.choices) == 1;
    } else {
      *value = parse_in_range<T>(app::OptionName{setting.name}, text, setting.least, setting.most);
    }
  };
  std::visit(set, setting.value);
}

/// Only the model knows which widths it reads, so it is built with another, and its weights are compared.
void app::refuse_idle(const Settings& given, const Recipe& recipe) {
  const TrainOptions& training = recipe.training;
  require(training.optimizer == "sgd" || training.momentum == TrainOptions().momentum,
          "{} is for {} sgd, and changes nothing here", OptionName{"momentum"}, OptionName{"optimizer"});
  const Architecture& network = recipe.architecture;
  const auto shapes_of = [](const Architecture& a) {
    const UseGenerator untouched((Random()));
    return mapped(build_model(a)->parameters(), [](const Variable& weight) { return weight.shape(); });
  };
  const std::vector<Shape> own = shapes_of(network);  // a wrong architecture is refused here
  if (!given.contains("hidden") || !recipe.candidates.empty()) return;
  Architecture usual = network;
  usual.hidden = network.input.rank() == 1 ? usual_hidden_for_features : Architecture().hidden;
  require(usual.hidden == network.hidden || shapes_of(usual) != own, "{} changes nothing in the {} model",
          OptionName{"hidden"}, network.model);
}

Recipe app::with_candidates_resolved(Recipe recipe) {
  std::vector<Recipe> candidates = std::exchange(recipe.candidates, {});
  for (Recipe& candidate : candidates) {
    if (!candidate.defaults.empty()) inherit(recipe, candidate);
    if (!recipe.training.validation_bags.empty())
      candidate.training.validation_bags = recipe.training.validation_bags;
    if (recipe.training.on_warning) candidate.training.on_warning = recipe.training.on_warning;
  }
  recipe.candidates = std::move(candidates);
  return recipe;
}

Imaging imaging_for_recipe(const Settings& settings, Imaging given) {
  const std::string name = settings.contains("recipe") ? settings.at("recipe") : "";
  if (name == "ct" && given.resize == 0) given.resize = 128;  // the size that the recipe was chosen at
  if (name == "histology") given.drops_white_tiles = true;
  return given;
}

Recipe make_recipe(const Dataset& data, const Settings& given, const std::optional<Trained<Model>>& start) {
  Recipe named = plain_recipe(data);
  if (named.architecture.input.rank() == 1) named.name = "augmented";
  assign_all(given, named);
  Recipe recipe = named_recipes.at(named.name)(data);
  if (start) start_from(*start, given, recipe);
  assign_all(given, recipe);
  derive_defaults(data, given, recipe);
  require_consistent(data, given, recipe);
  prune_candidates(given, recipe);
  return recipe;
}

}  // namespace milgrad
