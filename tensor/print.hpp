#pragma once

#include <iosfwd>

#include <milgrad/tensor/tensor.hpp>

namespace milgrad {

class Variable;

/// Nested lists, as NumPy prints them. A long axis shows its first and last three entries.
std::string to_string(const Tensor& x, std::string_view number = ".6g");

/// It is a template, so that a program's own operator is preferred.
template <class Char, class T>
requires std::same_as<T, Shape> || std::same_as<T, Tensor> || std::same_as<T, Variable>
    std::basic_ostream<Char>
&operator<<(std::basic_ostream<Char>& out, const T& x) { return out << to_string(x); }

namespace detail {

/// A format for numbers, such as {:.3f}, applies to each element. Any other applies to the whole text.
template <class T>
struct FormatNumbers : FormatAsText<T> {
  constexpr auto parse(fmt::format_parse_context& context) {
    const std::string_view spec(context.begin(), std::find(context.begin(), context.end(), '}'));
    if (spec.empty() || spec.find_last_of("eEfFgG") != spec.size() - 1)
      return FormatAsText<T>::parse(context);
    number = spec;
    return context.begin() + spec.size();
  }
  auto format(const T& x, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(to_string(x, number), context);
  }
  std::string_view number = ".6g";
};

}  // namespace detail
}  // namespace milgrad

template <>
struct fmt::formatter<milgrad::Tensor> : milgrad::detail::FormatNumbers<milgrad::Tensor> {};
