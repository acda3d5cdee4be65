// Settings by name, so that they can be given as text, stored and compared.
#pragma once

#include <map>
#include <sstream>
#include <variant>

#include <milgrad/tensor/shape.hpp>

namespace milgrad {

/// For example, {{"epochs", "50"}, {"model", "max"}}.
using Settings = std::map<std::string, std::string>;

namespace detail {

/// A row in a table of settings. It points into the struct that the table was made from.
struct Setting {
  std::string name;
  std::variant<bool*, int*, Index*, std::uint64_t*, double*, std::string*> value;
  /// Empty for a setting that is left to the recipes.
  std::string help = {};
  /// A number's range, or the words to choose from. Of two words for a bool, the second means true.
  double least = 0, most = 1e38;
  std::vector<std::string> choices = {};
};

/// Whether the whole text is a decimal number of this type.
template <class T>
bool read_number(const std::string& text, T& number) {
  std::istringstream in(text);
  in.imbue(std::locale::classic());
  return in >> number && in.eof();
}

}  // namespace detail
}  // namespace milgrad
