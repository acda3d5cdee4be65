#include <milgrad/datasets/readers/tables/columns.hpp>

#include <charconv>

#include <milgrad/datasets/readers/sources/text.hpp>

namespace milgrad::app {

std::optional<Index> find_column(const std::vector<std::string>& names, const std::string& name) {
  if (name.empty()) return std::nullopt;
  Index position = 0;
  if (std::from_chars(name.data(), name.data() + name.size(), position).ptr == name.data() + name.size())
    return position >= 1 && position <= std::ssize(names) ? std::optional(position - 1) : std::nullopt;
  auto found = std::find(names.begin(), names.end(), name);
  const std::string plain = plain_name(folded(name));
  if (found == names.end() && !plain.empty())
    found = std::find_if(names.begin(), names.end(),
                         [&](const auto& own) { return plain_name(folded(own)) == plain; });
  return found == names.end() ? std::nullopt : std::optional<Index>(found - names.begin());
}

std::string column_in(const std::string& condition) {
  int depth = 0;
  for (std::size_t i = 0; i < condition.size(); ++i) {
    if (condition[i] == '(' || condition[i] == '[') ++depth;
    if (condition[i] == ')' || condition[i] == ']') --depth;
    if (condition[i] == '=' && depth <= 0) return condition.substr(0, i);
  }
  return condition.substr(0, condition.find('='));
}

std::string Columns::describe(Index column) const {
  return fmt::format("column {}{}", column + 1, names[column].empty() ? "" : " " + in_quotes(names[column]));
}

std::string Columns::listing() const {
  if (!has_header) return fmt::format("There are {} columns, counted from 1", names.size());
  // A run such as f1, f2, ..., f512 is shown by its ends, so that the names beyond it are seen.
  const auto stem = [&](std::size_t i) {
    return names[i].substr(0, names[i].find_last_not_of("0123456789") + 1);
  };
  std::vector<std::string> shown;
  for (std::size_t begin = 0, end = 0; begin < names.size(); begin = end) {
    while (end < names.size() && stem(end) == stem(begin)) ++end;
    if (end - begin <= 32) end = begin + 1;
    shown.push_back(end == begin + 1 ? names[begin] : names[begin] + " ... " + names[end - 1]);
  }
  return "The columns are: " + in_quotes(shown, 300);
}

Index Columns::require_column(const std::string& name, OptionName option) const {
  const std::optional<Index> found = find_column(names, name);
  if (!found) fail("{} {}: there is no such column. {}", option, in_quotes(name), listing());
  return *found;
}

std::vector<std::string> Columns::feature_names() const {
  std::vector<std::string> result;
  for (std::size_t i = 0; has_header && i < features.size(); ++i) result.push_back(names[features[i]]);
  return result;
}

}  // namespace milgrad::app
