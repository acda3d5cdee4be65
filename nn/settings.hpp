// Settings by name, so that they can be given as text, stored and compared.
#pragma once

#include <map>
#include <sstream>

#include <milgrad/tensor/shape.hpp>

namespace milgrad {

/// For example, {{"epochs", "50"}, {"model", "max"}}.
using Settings = std::map<std::string, std::string>;

namespace detail {

/// Whether the whole text is a decimal number of this type.
template <class T>
bool read_number(const std::string& text, T& number) {
  std::istringstream in(text);
  in.imbue(std::locale::classic());
  return in >> number && in.eof();
}

}  // namespace detail
}  // namespace milgrad
