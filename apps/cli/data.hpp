#pragma once

#include <milgrad/apps/cli/flags.hpp>

namespace milgrad::app {

struct CheckedData : DataCheck {
  /// The folds of each repeat, if the flags give any.
  std::vector<std::vector<Fold>> splits = {};
};

/// `check_data`, with the duplicates among its warnings, and what is wrong with the splits among its
/// problems.
CheckedData check_with_splits(const Flags& flags, const ReadOptions& options);

/// Checks the data, tells its notes and warnings, and refuses it if it has problems. A `model` decides the
/// task, the classes, the columns and how images are read.
CheckedData load_data(const Flags& flags, const std::optional<Trained<Model>>& model, bool labels_required);
std::string describe(const Dataset& data);

}  // namespace milgrad::app
