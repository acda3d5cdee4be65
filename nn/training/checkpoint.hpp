#pragma once

#include <milgrad/nn/training/options.hpp>
#include <milgrad/tensor/io/safetensors.hpp>

namespace milgrad::detail {

/// All that training needs to go on after an epoch. No random state is saved: each epoch seeds its own.
struct Checkpoint {
  History history;
  NamedTensors weights, optimizer, average, kept;
};

Safetensors as_file(const Checkpoint& checkpoint);
/// From a file whose stamp has been checked.
Checkpoint as_checkpoint(const Safetensors& file);

/// A row for each epoch, with NaN for what is undefined.
Tensor as_table(const History& history);
History as_history(const Tensor& table);

}  // namespace milgrad::detail
