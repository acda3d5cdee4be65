// What every file that milgrad stores has: its kind, a format version and a checksum.
#pragma once

#include <milgrad/nn/training/options.hpp>
#include <milgrad/tensor/io/safetensors.hpp>

namespace milgrad::app {

/// Of models, checkpoints, and the parts and settings of a run.
/// - Version 1 has no checksum and no description of its run. Its models are single classifiers, with their
///   normalisation in the metadata.
/// - Version 2 describes a run in words of its own, with another hash of the data.
/// - Version 3 adds a model's own settings, registered tasks, and where a model comes from.
/// - Version 4 lists a run's files, holds probabilities in a range, and names a pretrained encoder. What
///   recognises the bags that a model has seen is in its run, and no longer in its file.
constexpr int format_version = 4;
void require_known_version(const std::string& version);

/// `kind` is "model", "checkpoint" or "part".
void save_stamped(const std::filesystem::path& path, const std::string& kind, Safetensors file);
void require_stamp(const Safetensors& file, const std::string& kind);
Safetensors load_stamped(const std::filesystem::path& path, const std::string& kind);

/// A row for each epoch, with NaN for what is undefined.
Tensor as_table(const History& history);
History as_history(const Tensor& table);

/// Those whose names start with `prefix`, without it.
NamedTensors named_under(std::string_view prefix, const NamedTensors& all);

}  // namespace milgrad::app
