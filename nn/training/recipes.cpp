#include <milgrad/nn/training/recipes.hpp>

namespace milgrad {

Recipe plain_recipe(const Dataset& data) {
  require(!data.bags.empty(), "there are no bags");
  Recipe recipe;
  recipe.name = "plain";
  recipe.training.task = task_of(data);
  Architecture& network = recipe.architecture;
  network.input = data.bags[0].instance_shape();
  network.classes = data.task == "classification" ? std::ssize(data.classes) : 2;
  if (network.input.rank() == 1) {
    network.embed = 256;
    network.hidden = 64;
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
    training.robust_scaling = true;
    training.label_smoothing = 0.2;
    training.averaging = 0.5;
    return recipe;
  }
  constexpr Index steps = 7500;  // few bags need more epochs
  training.epochs = int(std::clamp<Index>(steps / std::ssize(data.bags), 100, 300));
  training.lr = 4e-4;
  training.cosine_schedule = true;
  training.augmentation.distortion = {.degrees = 15, .scale = 0.15, .shear = 0.2, .shift = 0.07};
  training.augmentation.redraw_negatives = data.task == "classification" && data.classes.size() == 2;
  return recipe;
}

Recipe auto_recipe(const Dataset& data) {
  Recipe recipe = augmented_recipe(data);
  std::vector<Recipe> candidates;
  for (const char* model : {"attention", "max", "mean"}) {
    candidates.push_back(recipe);
    candidates.back().name = candidates.back().architecture.model = model;
  }
  recipe.name = "auto";
  recipe.candidates = candidates;
  return recipe;
}

}  // namespace milgrad
