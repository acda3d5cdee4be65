// The commands, and what they share.
#pragma once

#include <milgrad/apps/cli/findings.hpp>
#include <milgrad/apps/study/report/csv_files.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {

void run_mnist(const Flags& flags);
void run_reproduce(const Flags& flags);
void run_check(const Flags& flags);
void run_train(const Flags& flags);
void run_cv(const Flags& flags);
void run_predict(const Flags& flags);
void run_compare(const Flags& flags);
void run_export(const Flags& flags);
void run_bench(const Flags& flags);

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

/// Trains with a progress bar and checkpoints, and writes model.safetensors and history.csv.
Fitted train_in(const RunFolder& folder, const Dataset& data, Recipe recipe);

}  // namespace milgrad::app
