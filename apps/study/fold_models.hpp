// The models of a cross-validation, for an outside cohort.
#pragma once

#include <milgrad/apps/study/model_file.hpp>

namespace milgrad {

/// Those that `cross_validate_recipe` kept in this folder, in the order of their folds. It refuses a folder
/// that lacks one of them, or that holds a model of another run.
std::vector<Trained<Model>> load_fold_models(const std::filesystem::path& folder);

/// Their mean, with the mean of their thresholds, and the first one's description.
Trained<Model> mean_of_models(const std::vector<Trained<Model>>& models);

namespace detail {
/// `fold` counts from 1, through all the repeats.
std::filesystem::path fold_model_file(const std::filesystem::path& folder, Index fold);
/// Whether that fold's model is there. A model of another run is refused.
bool has_fold_model(const std::filesystem::path& folder, const Origin& origin);
}  // namespace detail

}  // namespace milgrad
