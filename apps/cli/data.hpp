#pragma once

#include <milgrad/apps/cli/flags.hpp>
#include <milgrad/nn/training/model_file.hpp>

namespace milgrad::app {

/// Checks the data, tells its notes, and refuses it if it has problems. A `model` decides the classes and
/// columns.
DataCheck load_data(const Flags& flags, const std::optional<TrainedModel>& model, bool labels_required);
std::string describe(const Dataset& data);

std::vector<Index> class_sizes(const Dataset& data);

}  // namespace milgrad::app
