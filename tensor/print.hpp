#pragma once

#include <milgrad/tensor/tensor.hpp>

namespace milgrad {

/// Nested lists, as NumPy prints them. A long axis shows its first and last three entries.
std::string to_string(const Tensor& x);

}  // namespace milgrad

template <>
struct fmt::formatter<milgrad::Tensor> : fmt::formatter<fmt::string_view> {
  auto format(const milgrad::Tensor& x, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(milgrad::to_string(x), context);
  }
};
