#pragma once

#include <milgrad/apps/cli/flags.hpp>
#include <milgrad/apps/study/model_file.hpp>

namespace milgrad::app {

/// Adds the first `most` duplicates to the warnings.
void warn_of_copies(DataCheck& check, std::size_t most);

/// Checks the data, tells its notes and warnings, and refuses it if it has problems. A `model` decides the
/// task, the classes, the columns and how images are read.
DataCheck load_data(const Flags& flags, const std::optional<Trained<Model>>& model, bool labels_required);
std::string describe(const Dataset& data);

std::vector<Index> class_sizes(const Dataset& data);

}  // namespace milgrad::app
