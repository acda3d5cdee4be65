#include <milgrad/datasets/readers/ids.hpp>

#include <milgrad/datasets/readers/sources/text.hpp>

namespace milgrad::app {
namespace {

std::string_view last_part(std::string_view path) {
  while (path.ends_with('/') || path.ends_with('\\')) path.remove_suffix(1);
  return path.substr(path.find_last_of("/\\") + 1);
}

/// An extension is 2 to 7 letters, or one such as h5: "7.0" and "case.B" have none.
std::string_view without_extension(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string::npos || dot == 0) return name;
  const std::string ending = lower_case(name.substr(dot + 1));
  const bool is_word = ending.find_first_not_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos;
  return (is_word && ending.size() >= 2 && ending.size() <= 7) || is_one_of(ending, "h5 hdf5 jp2 nd2")
             ? name.substr(0, dot)
             : name;
}

}  // namespace

std::string bare_id(std::string_view cell) {
  return folded(without_extension(without_extension(last_part(cell))));
}

std::string id_key(std::string_view cell) { return without_zero_decimals(folded(cell)); }

std::map<std::string, std::string> respellings(const std::set<std::string>& ids,
                                               const std::set<std::string>& others) {
  std::multimap<std::string, std::string> own, theirs;
  for (const std::string& id : ids) own.emplace(id_key(id), id);
  for (const std::string& id : others) theirs.emplace(id_key(id), id);
  std::map<std::string, std::string> spellings;
  for (const auto& [key, id] : own) {
    if (own.count(key) != 1 || theirs.count(key) != 1) continue;
    const std::string& other = theirs.find(key)->second;
    if (folded(other) != folded(id)) spellings[id] = other;
  }
  return spellings;
}

BagIndex::BagIndex(const Specimens& bags) {
  for (std::size_t i = 0; i < bags.size(); ++i) {
    std::set<std::string> ids = {bags[i].id};
    for (const auto& part : bags[i].parts) ids.insert(part.first);
    for (const std::string& id : ids) {
      exact_[id].insert(i);
      folded_[folded(trimmed(id))].insert(i);
      bare_[folded(without_extension(id))].insert(i);
      keyed_[id_key(id)].insert(i);
      if (id.starts_with('0'))
        without_zeros_[id.substr(std::min(id.find_first_not_of('0'), id.size() - 1))] = id;
    }
    if (bags[i].patient.empty()) continue;
    patients_[folded(bags[i].patient)].insert(i);
    patients_by_key_[id_key(bags[i].patient)].insert(folded(bags[i].patient));
  }
}

BagIndex::Positions BagIndex::bag(std::string_view cell, bool as_written) const {
  const std::string_view name = last_part(cell), shorter = without_extension(name);
  for (const auto* index : {&exact_, &folded_}) {
    for (const std::string_view text : {cell, name, shorter, without_extension(shorter)}) {
      const auto found = index->find(index == &exact_ ? std::string(text) : folded(text));
      if (found != index->end() && found->second.size() == 1) return found->second;
    }
  }
  const auto found = bare_.find(folded(name));
  if (found != bare_.end() && found->second.size() == 1) return found->second;
  const auto keyed = keyed_.find(id_key(cell));
  return !as_written && keyed != keyed_.end() && keyed->second.size() == 1 ? keyed->second : Positions();
}

BagIndex::Positions BagIndex::bags_of_patient(std::string_view cell, bool as_written) const {
  if (const auto found = patients_.find(folded(cell)); found != patients_.end()) return found->second;
  const auto keyed = patients_by_key_.find(id_key(cell));
  if (as_written || keyed == patients_by_key_.end() || keyed->second.size() > 1) return {};
  return patients_.at(*keyed->second.begin());
}

std::string BagIndex::hint(std::string_view cell) const {
  const auto found = without_zeros_.find(without_zero_decimals(cell));
  if (found == without_zeros_.end()) return "";
  return fmt::format(", but there is {}: has a spreadsheet dropped the zeros?", in_quotes(found->second));
}

}  // namespace milgrad::app
