#pragma once

#include <milgrad/tensor/error.hpp>

namespace milgrad::app {

/// The option that a message means, as one of its fields:
///   fail("choose one with {}", OptionName{"ReadOptions::bag_column"});
/// It reads as its name in C++, unless the program that shows the message has names of its own.
struct OptionName {
  std::string_view in_code;
  /// Gives the program's own name for an option. Set it only while no other thread uses the library.
  static inline std::string (*spelling)(std::string_view in_code) = nullptr;
};

}  // namespace milgrad::app

template <>
struct fmt::formatter<milgrad::app::OptionName> : formatter<std::string_view> {
  auto format(milgrad::app::OptionName option, format_context& context) const {
    const auto spelling = milgrad::app::OptionName::spelling;
    return fmt::format_to(context.out(), "{}", spelling ? spelling(option.in_code) : option.in_code);
  }
};
