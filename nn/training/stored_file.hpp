// What every file that milgrad stores has: its kind, a format version and a checksum.
#pragma once

#include <milgrad/tensor/io/safetensors.hpp>

namespace milgrad::detail {

/// Of models, checkpoints, and the parts and settings of a run.
/// - Version 1 has no checksum and no description of its run. Its models are single classifiers, with their
///   normalisation in the metadata.
/// - Version 2 describes a run in words of its own, with another hash of the data.
/// - Version 3 adds a model's own settings, registered tasks, and where a model comes from.
constexpr int format_version = 3;
void require_known_version(const std::string& version);

/// `kind` is "model", "checkpoint" or "part".
void save_stamped(const std::filesystem::path& path, const std::string& kind, Safetensors file);
void require_stamp(const Safetensors& file, const std::string& kind);

/// Those whose names start with `prefix`, without it.
NamedTensors named_under(std::string_view prefix, const NamedTensors& all);

}  // namespace milgrad::detail
