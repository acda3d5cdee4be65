#include <milgrad/nn/training/stored_file.hpp>

#include <milgrad/datasets/hash.hpp>

namespace milgrad::detail {
namespace {

std::string checksum(const Safetensors& file) {
  std::uint64_t hash = 0;
  for (const auto& [name, x] : file.tensors)
    hash = hash_numbers(x, hash_bytes(name + to_string(x.shape()), hash));
  for (const auto& [key, text] : file.metadata) {
    if (key != "checksum") hash = hash_bytes(text, hash_bytes(key, hash));
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace

void require_known_version(const std::string& version) {
  require(version == "1" || version == "2" || version == "3",
          "it has format version {}, from a newer milgrad; this one reads up to version {}", version,
          format_version);
}

void save_stamped(const std::filesystem::path& path, const std::string& kind, Safetensors file) {
  file.metadata["milgrad"] = kind;
  file.metadata["format_version"] = std::to_string(format_version);
  file.metadata["checksum"] = checksum(file);
  save_safetensors(path, file);
}

void require_stamp(const Safetensors& file, const std::string& kind) {
  const std::map<std::string, std::string>& metadata = file.metadata;
  require(metadata.contains("milgrad") && metadata.contains("format_version"), "not a milgrad {}", kind);
  require_known_version(metadata.at("format_version"));
  require(metadata.contains("checksum") ? metadata.at("checksum") == checksum(file)
                                        : metadata.at("format_version") == "1",
          "the file is damaged, or was changed after milgrad wrote it: its checksum is wrong");
  require(metadata.at("milgrad") == kind, "it is a milgrad {}, not a {}", metadata.at("milgrad"), kind);
}

NamedTensors named_under(std::string_view prefix, const NamedTensors& all) {
  NamedTensors found;
  for (const auto& [name, tensor] : all) {
    if (name.starts_with(prefix)) found[name.substr(prefix.size())] = tensor;
  }
  return found;
}

}  // namespace milgrad::detail
