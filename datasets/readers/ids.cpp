#include <milgrad/datasets/readers/ids.hpp>

#include <milgrad/datasets/readers/text.hpp>

namespace milgrad::detail {
namespace {

std::string_view last_part(std::string_view path) {
  while (path.ends_with('/') || path.ends_with('\\')) path.remove_suffix(1);
  return path.substr(path.find_last_of("/\\") + 1);
}

/// An extension is 2 to 7 letters, of which the last may be a digit: "7.0" and "case.B" have none.
std::string without_extension(const std::string& name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string::npos || dot == 0) return name;
  const std::string extension = name.substr(dot + 1);
  const std::size_t letters = extension.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
  const bool is_extension = letters == std::string::npos ? extension.size() >= 2 && extension.size() <= 7
                                                         : is_one_of(extension, "h5 hdf5 jp2 nd2");
  return is_extension ? name.substr(0, dot) : name;
}

}  // namespace

std::string bare_id(std::string_view cell) {
  return without_extension(without_extension(folded(last_part(cell))));
}

BagIndex::BagIndex(const Bags& bags) {
  for (std::size_t i = 0; i < bags.size(); ++i) {
    const auto add = [i](Positions& positions) {
      if (positions.empty() || positions.back() != i) positions.push_back(i);
    };
    std::vector<std::string> ids = {bags[i].id};
    for (const auto& part : bags[i].parts) ids.push_back(part.first);
    for (const std::string& id : ids) {
      add(exact_[id]);
      add(folded_[folded(trimmed(id))]);
      add(bare_[without_extension(folded(id))]);
      if (id.starts_with('0'))
        without_zeros_[id.substr(std::min(id.find_first_not_of('0'), id.size() - 1))] = id;
    }
    if (!bags[i].patient.empty()) add(patients_[folded(bags[i].patient)]);
  }
}

BagIndex::Positions BagIndex::bag(std::string_view cell) const {
  const std::string_view name = last_part(cell);
  const std::string whole = folded(name), shorter = without_extension(whole);
  const std::string_view shorter_as_written = shorter == whole ? name : name.substr(0, name.rfind('.'));
  const std::vector<std::pair<decltype(&exact_), std::string>> attempts = {
      {&exact_, std::string(cell)},
      {&exact_, std::string(name)},
      {&exact_, std::string(shorter_as_written)},
      {&folded_, folded(cell)},
      {&folded_, whole},
      {&folded_, shorter},
      {&folded_, bare_id(cell)},
      {&bare_, whole}};
  for (const auto& [index, key] : attempts) {
    const auto found = index->find(key);
    if (found != index->end() && found->second.size() == 1) return found->second;
  }
  return {};
}

BagIndex::Positions BagIndex::bags_of_patient(std::string_view cell) const {
  const auto found = patients_.find(folded(cell));
  return found == patients_.end() ? Positions() : found->second;
}

std::string BagIndex::hint(std::string_view cell) const {
  const auto found = without_zeros_.find(std::string(cell));
  if (found == without_zeros_.end()) return "";
  return fmt::format(", but there is {}: has a spreadsheet dropped the zeros?", in_quotes(found->second));
}

}  // namespace milgrad::detail
