// All that the application knows of older formats.
#pragma once

#include <milgrad/apps/study/runs/recipe_description.hpp>

namespace milgrad::detail {

/// Gives a model file the entries of today's format.
void upgrade_model_file(Safetensors& file);
/// The recipe's defaults of format version 1, where the settings in a run.json show that its run began with
/// them: "lenet" for images of every size, and a milder, shorter augmentation.
Settings first_defaults_of(const Json& stored, const Dataset& data);
/// Gives the settings in a run.json of format version 1 or 2 those that were added since.
Json upgraded_settings(const Json& stored);
/// The "data_fingerprint" of format versions 1 and 2. It takes a pass over the data.
std::string older_data_fingerprint(const Bags& bags);

}  // namespace milgrad::detail
