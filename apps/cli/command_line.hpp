// Declaring and parsing flags. CLI11 takes long to compile, so only command_line.cpp includes it.
#pragma once

#include <charconv>
#include <functional>
#include <optional>
#include <vector>

#include <milgrad/datasets/readers/tables/numbers.hpp>

namespace milgrad::app {

/// Decimal only: CLI11's own conversion reads 010 as 8, and lets NaN through a range.
template <class T>
T parse_in_range(std::string_view flag, std::string_view text, T low, T high) {
  std::optional<T> value;
  if constexpr (std::is_integral_v<T>) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value.emplace());
    if (error != std::errc() || end != text.data() + text.size()) value.reset();
  } else {
    value = detail::parse_plain(text);
  }
  require(value && *value >= low && *value <= high, "{} must be a {} from {} to {}, not '{}'",
          flag.substr(0, flag.find(',')), std::is_integral_v<T> ? "whole number" : "number", low, high, text);
  return *value;
}

using Setter = std::function<void(const std::string&)>;

struct Option {
  enum Kind { value, argument, list, repeated, toggle };
  Kind kind;
  std::string name, type, help, group;
  Setter set;
  std::vector<std::string> choices = {};
};

/// One command and its flags. Each is listed in the help under the `group` that was set last.
struct Command {
  void option(Option::Kind kind, const std::string& flag, const std::string& type, const std::string& help,
              const Setter& set, const std::vector<std::string>& choices = {}) {
    options.push_back({kind, flag, type, help, group, set, choices});
  }
  template <class Target>
  void argument(const std::string& flag, Target& target, const std::string& help) {
    option(Option::argument, flag, "", help, [&target](const std::string& value) { target = value; });
  }
  template <class Target>
  void text(const std::string& flag, Target& target, const std::string& type, const std::string& help) {
    option(Option::value, flag, type, help, [&target](const std::string& value) { target = value; });
  }
  template <class T, class Target>
  void number(const std::string& flag, Target& target, T low, T high, const std::string& help) {
    option(Option::value, flag, std::is_integral_v<T> ? "N" : "X", help,
           [=, &target](const std::string& value) { target = parse_in_range(flag, value, low, high); });
  }
  template <class Target>
  void choice(const std::string& flag, Target& target, const std::vector<std::string>& values,
              const std::string& help) {
    option(
        Option::value, flag, "", help, [&target](const std::string& value) { target = value; }, values);
  }
  void toggle(const std::string& flag, bool& target, const std::string& help) {
    option(Option::toggle, flag, "", help, [&target](const std::string&) { target = true; });
  }

  std::string name, purpose, example;
  std::string group = "Arguments";
  std::vector<Option> options = {};
};

/// Sets the flags that were given, and returns the command's name: nothing, if it has printed the help or the
/// version. A `list` flag takes commas and may be repeated; a `repeated` one keeps its commas.
std::optional<std::string> parse_command_line(int argc, const char* const* argv,
                                              const std::vector<Command>& commands,
                                              const std::string& version);

}  // namespace milgrad::app
