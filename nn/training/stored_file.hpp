// What every file that milgrad stores has: its kind, a format version and a checksum.
#pragma once

#include <milgrad/tensor/io/safetensors.hpp>

namespace milgrad::detail {

/// Of models, checkpoints, and the parts and settings of a run. Version 1 has no checksum and no fingerprint,
/// and its models are single classifiers with their normalisation in the metadata.
constexpr int format_version = 2;
void require_known_version(const std::string& version);

/// `kind` is "model", "checkpoint" or "part".
void save_stamped(const std::filesystem::path& path, const std::string& kind, Safetensors file);
void require_stamp(const Safetensors& file, const std::string& kind);

/// Those whose names start with `prefix`, without it.
NamedTensors named_under(std::string_view prefix, const NamedTensors& all);

/// These are stored, so they must not change. They tell accidents apart, and are no defence against forgery.
std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0);
std::uint64_t hash_numbers(const Tensor& x, std::uint64_t seed = 0);

}  // namespace milgrad::detail
