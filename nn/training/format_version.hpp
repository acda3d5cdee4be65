#pragma once

#include <milgrad/tensor/io/safetensors.hpp>

namespace milgrad::detail {

/// Of all that milgrad stores: models, checkpoints, and the parts and settings of a run.
constexpr int format_version = 1;

inline void require_known_version(const std::string& version) {
  require(version == std::to_string(format_version),
          "it has format version {}, from a newer milgrad; this one reads up to version {}", version,
          format_version);
}

/// The metadata that marks a file as a "model", a "checkpoint" or a "part".
inline std::map<std::string, std::string> stamp(const std::string& kind) {
  return {{"milgrad", kind}, {"format_version", std::to_string(format_version)}};
}

inline void require_stamp(const Safetensors& file, const std::string& kind) {
  require(file.metadata.contains("milgrad") && file.metadata.contains("format_version"), "not a milgrad {}",
          kind);
  require_known_version(file.metadata.at("format_version"));
  require(file.metadata.at("milgrad") == kind, "it is a milgrad {}, not a {}", file.metadata.at("milgrad"),
          kind);
}

}  // namespace milgrad::detail
