#pragma once

#include <milgrad/nn/training/fingerprint.hpp>

namespace milgrad::detail {

/// All that training needs to go on after an epoch. No random state is saved: each epoch seeds its own.
struct Checkpoint {
  History history;
  NamedTensors weights, optimizer, average, kept;
};

void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint,
                     const Fingerprint& made_from);
/// From a file whose stamp has been checked.
Checkpoint as_checkpoint(const Safetensors& file);

/// A row for each epoch, with NaN for what is undefined.
Tensor as_table(const History& history);
History as_history(const Tensor& table);

}  // namespace milgrad::detail
