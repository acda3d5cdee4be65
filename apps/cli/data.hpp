#pragma once

#include <milgrad/apps/cli/flags.hpp>
#include <milgrad/apps/study/model_file.hpp>

namespace milgrad::app {

/// A library's message, with each option turned into its flag: ReadOptions::bag_column into --bag-column.
std::string with_flags(std::string message);
/// `check_data`, with flags in its messages, and the duplicates among its warnings.
DataCheck check_with_flags(const std::filesystem::path& path, const ReadOptions& options,
                           std::size_t most_copies = 5);

/// Checks the data, tells its notes and warnings, and refuses it if it has problems. A `model` decides the
/// task, the classes, the columns and how images are read.
DataCheck load_data(const Flags& flags, const std::optional<Trained<Model>>& model, bool labels_required);
std::string describe(const Dataset& data);

std::vector<Index> class_sizes(const Dataset& data);

}  // namespace milgrad::app
