#include <milgrad/apps/study/recipes.hpp>

#include <milgrad/apps/study/kernel_model.hpp>
#include <milgrad/apps/study/settings.hpp>

namespace milgrad {
namespace {

Recipe image_recipe(const std::string& name, const Dataset& data) {
  Recipe recipe = plain_recipe(data);
  require(recipe.architecture.input.rank() == 3, "the recipe '{}' is for images, not features", name);
  recipe.name = name;
  recipe.architecture.model = "gated_attention";
  recipe.training.cosine_schedule = true;
  return recipe;
}

}  // namespace

Recipe plain_recipe(const Dataset& data) {
  require(!data.bags.empty(), "there are no bags");
  Recipe recipe;
  recipe.name = "plain";
  recipe.training.task = task_of(data);
  Architecture& network = recipe.architecture;
  network.input = data.bags[0].instance_shape();
  network.encoder = encoder_for(network.input);
  network.classes = data.has_classes() ? std::ssize(data.classes) : 2;
  network.has_classes = data.has_classes();
  if (network.input.rank() == 1) {
    network.embed = 256;
    network.hidden = app::usual_hidden_for_features;
  }
  return recipe;
}

Recipe augmented_recipe(const Dataset& data) {
  Recipe recipe = plain_recipe(data);
  recipe.name = "augmented";
  TrainOptions& training = recipe.training;
  if (recipe.architecture.input.rank() == 1) {
    recipe.architecture.dropout = 0.25;
    recipe.architecture.input_dropout = 0.2;
    // On 30 bags, 20 epochs often end before the attention has found the key instances.
    training.epochs = int(std::clamp<Index>(1800 / std::ssize(data.bags), 20, 100));
    training.robust_scaling = true;
    training.label_smoothing = 0.2;
    training.averaging = 0.5;
    return recipe;
  }
  constexpr Index steps = 20'000;  // few bags need more epochs, and so does a strong distortion
  training.epochs = int(std::clamp<Index>(steps / std::ssize(data.bags), 100, 400));
  training.lr = 4e-4;
  training.cosine_schedule = true;
  training.augmentation.distortion = {.degrees = 21, .scale = 0.21, .shear = 0.28, .shift = 0.07};
  training.augmentation.redraw_negatives = data.has_classes() && data.classes.size() == 2;
  return recipe;
}

Recipe histology_recipe(const Dataset& data) {
  Recipe recipe = image_recipe("histology", data);
  Architecture& network = recipe.architecture;
  network.encoder = "texture";
  network.embed = 128;
  network.hidden = 256;
  network.dropout = 0.25;
  network.views = network.input[1] == network.input[2] ? 8 : 2;
  recipe.training.epochs = 30;
  recipe.training.lr = 3e-4;  // at a higher rate, the heaviest tile is less often a key one
  recipe.training.max_instances = 64;
  recipe.training.augmentation.distortion = {
      .mirror = true, .quarter_turns = network.views == 8, .stain = 0.05};
  return recipe;
}

Recipe ct_recipe(const Dataset& data) {
  Recipe recipe = image_recipe("ct", data);
  recipe.architecture.encoder = "small_max";
  recipe.architecture.embed = 32;
  recipe.architecture.hidden = 16;
  recipe.architecture.views = 2;
  recipe.training.epochs = 100;
  recipe.training.lr = 2e-3;
  // On whole scans it did worse with new patients. A fifth of a scan still meets a finding on one slice.
  std::vector<Index> sizes = app::mapped(data.bags, &Bag::size);
  std::ranges::sort(sizes);
  recipe.training.max_instances = std::max<Index>(6, sizes[sizes.size() / 2] / 5);
  recipe.training.augmentation.distortion = {.mirror = true};
  return recipe;
}

Recipe pretrained_recipe(const Dataset& data) {
  Recipe recipe = augmented_recipe(data);
  require(recipe.architecture.input.rank() == 1,
          "the recipe 'pretrained' takes an encoder's features, not images");
  recipe.name = "pretrained";
  return recipe;
}

/// A key instance suits attention or a maximum, a share of instances the mean, and their number the sum.
/// Squashed features are safe from outliers, and plain ones keep a rare large value that is the sign. A
/// maximum over the embeddings gives every instance a say, and needs a strong weight decay not to learn their
/// noise.
Recipe auto_recipe(const Dataset& data) {
  const Recipe base = augmented_recipe(data);
  Recipe recipe = base;
  recipe.name = "auto";
  recipe.calibrate = data.has_classes();
  app::register_kernel_model();
  enum Scaling { as_usual, squashed, by_quartiles };
  const auto add = [&](const std::string& model, Scaling scaling) -> Recipe& {
    Recipe& candidate = recipe.candidates.emplace_back(base);
    candidate.name = model + std::array{"", ", squashed", ", by quartiles, squashed"}[scaling];
    candidate.architecture.model = model;
    candidate.architecture.squash = scaling == as_usual ? 0 : 3;
    candidate.training.quartile_scaling = scaling == by_quartiles;
    return candidate;
  };
  const auto [smallest, largest] = std::ranges::minmax(data.bags, {}, &Bag::size);
  const bool sizes_differ = smallest.size() < largest.size();
  if (base.architecture.input.rank() == 3) {
    add("attention", as_usual);
    add("max", as_usual);
    add(app::kernel_model, as_usual);
    if (sizes_differ) add("sum", as_usual);
  } else {
    add("attention", as_usual).training.weight_decay = 0.005;
    add("gated_attention", by_quartiles);
    add("mean", by_quartiles);
    Recipe& maxima = add("max", squashed);
    maxima.architecture.dropout = 0;
    maxima.training.weight_decay = 0.02;
    Recipe& top_instance = add("instance_max", by_quartiles);
    top_instance.architecture.dropout = 0;
    top_instance.training.label_smoothing = 0;
    add(app::kernel_model, as_usual);
    if (sizes_differ) add("sum", by_quartiles).training.lr = 3e-3;  // any slower, it learns only the size
  }
  recipe.defaults = app::as_text(recipe);
  for (Recipe& candidate : recipe.candidates) candidate.defaults = app::as_text(candidate);
  return recipe;
}

}  // namespace milgrad
