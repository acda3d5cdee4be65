// The safetensors format: 8 bytes that give the header's length, a JSON header, then the raw numbers.
#pragma once

#include <filesystem>
#include <istream>

#include <milgrad/tensor/tensor.hpp>

namespace milgrad {

struct Safetensors {
  NamedTensors tensors;
  std::map<std::string, std::string> metadata;
};

/// Writes the file whole or not at all. The same contents give the same bytes.
void save_safetensors(const std::filesystem::path& path, const Safetensors& contents);
/// F64 stays float64. F32, F16, BF16, integers and BOOL become float32. Empty tensors are left out.
Safetensors load_safetensors(const std::filesystem::path& path);

namespace detail {
Safetensors read_safetensors(std::istream& in);
}

}  // namespace milgrad
