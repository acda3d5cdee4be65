// What to train and how, from the flags.
#pragma once

#include <milgrad/apps/cli/data.hpp>
#include <milgrad/apps/cli/run_folder.hpp>

namespace milgrad::app {

inline const std::string unfinished_model =
    "The model is from a run that did not finish, so it is neither fully trained nor calibrated. Run the "
    "same command with --resume.";
/// It tells that warning if it holds.
Trained<Model> load_model_file(const std::filesystem::path& file);
std::optional<Trained<Model>> load_init(const Flags& flags);

/// The named recipe, changed by the flags, starting from --init if there is one.
Recipe recipe_from(const Flags& flags, const Dataset& data, const std::optional<Trained<Model>>& init);

/// All that decides the results, but for the data.
Json settings_of(const Recipe& recipe);
/// With the data, and the splits that were given.
Json settings_of(const Recipe& recipe, const DataCheck& check, const std::vector<std::vector<Fold>>& splits);

/// Trains with a progress bar and checkpoints, and writes model.safetensors and history.csv.
Fitted train_in(const RunFolder& folder, const Dataset& data, Recipe recipe);

}  // namespace milgrad::app
