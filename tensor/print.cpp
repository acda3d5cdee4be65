#include <milgrad/tensor/print.hpp>

namespace milgrad {
namespace {

/// The part of x whose position starts with `position`.
std::string nested_lists(const Tensor& x, const Shape& position, const std::string& format) {
  const Index axis = position.rank();
  if (axis == x.rank()) return fmt::format(fmt::runtime(format), x.at(position));
  std::vector<std::string> entries;
  for (Index i = 0; i < x.size(axis); ++i) {
    if (i == 3 && x.size(axis) > 10) {
      entries.emplace_back("...");
      i = x.size(axis) - 3;
    }
    entries.push_back(nested_lists(x, position.inserting(axis, i), format));
  }
  const std::string separator = axis == x.rank() - 1 ? ", " : ",\n" + std::string(axis + 1, ' ');
  return fmt::format("[{}]", fmt::join(entries, separator));
}

}  // namespace

std::string to_string(const Tensor& x, std::string_view number) {
  return x.defined() ? nested_lists(x, {}, fmt::format("{{:{}}}", number)) : "undefined";
}

}  // namespace milgrad
