#pragma once

#include <milgrad/tensor/tensor.hpp>

namespace milgrad {

/// These are stored, so they must not change. They tell accidents apart, and are no defence against forgery.
std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0);
std::uint64_t hash_numbers(const Tensor& x, std::uint64_t seed = 0);

}  // namespace milgrad
