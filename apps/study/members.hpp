// The models that a recipe trains side by side: an ensemble's members, and those of its inner folds.
#pragma once

#include <milgrad/apps/study/fit_recipe.hpp>

namespace milgrad::app {

/// One training run: of a recipe, on the training bags of a fold.
struct Member {
  const Recipe* recipe;
  Fold fold;

  std::shared_ptr<Model> network = nullptr;
  History history = {};
  Tensor logits = {};  // [test bags, outputs]; undefined if the fold has none
};

/// For each repeat, the folds of a cross-validation inside the training bags, one after another. There are
/// none if all the bags are one patient's.
std::vector<Fold> inner_folds_of(const Dataset& data, const Recipe& recipe, int repeats);

/// Fills in each one's network, history and logits.
void train_members(std::vector<Member>& members, const Bags& bags, std::uint64_t seed, Store& store,
                   const Store::OnStep& on_step);

/// Each bag's mean logits by those of the recipe's members that were tested on it.  -> [bags, outputs]
Tensor out_of_fold(const std::vector<Member>& members, const Recipe& recipe);
/// Its logits on the bags that it was trained on.
Tensor trained_logits(const Member& member, const Bags& bags);

}  // namespace milgrad::app
