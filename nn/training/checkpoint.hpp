#pragma once

#include <milgrad/nn/training/fit.hpp>

namespace milgrad::detail {

/// All that training needs to go on after an epoch. Each epoch seeds its own random numbers, so none are
/// saved.
struct Checkpoint {
  History history;
  NamedTensors weights, optimizer, average, kept;
};

void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);
Checkpoint load_checkpoint(const std::filesystem::path& path);

}  // namespace milgrad::detail
