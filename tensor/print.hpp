#pragma once

#include <milgrad/tensor/tensor.hpp>

namespace milgrad {

/// Nested lists, as NumPy prints them. A long axis shows its first and last three entries.
std::string to_string(const Tensor& x);

}  // namespace milgrad

template <>
struct fmt::formatter<milgrad::Tensor> : milgrad::detail::FormatAsText<milgrad::Tensor> {};
