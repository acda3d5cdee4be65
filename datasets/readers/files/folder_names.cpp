// What the folders around a bag say of it: its part of a split, and its class.
#include <milgrad/datasets/readers/files/listing.hpp>
#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>

namespace milgrad::app {
namespace {

/// Each bag's role, by the outermost of its folders that names one.
std::vector<std::optional<Role>> roles_by_folder(const Reading& reading) {
  std::vector<std::optional<Role>> roles(reading.records.size());
  for (std::size_t i = 0; i < roles.size(); ++i) {
    for (const std::string& name : reading.records[i].folders) {
      if (!roles[i]) roles[i] = role_of_folder(name);
    }
  }
  return roles;
}

/// False if the folders are no split after all.
bool take_split(const std::filesystem::path& path, const ReadOptions& options, Reading& reading) {
  const std::vector<std::optional<Role>> roles = roles_by_folder(reading);
  if (std::set(roles.begin(), roles.end()).size() < 2) return true;
  std::vector<Schema::Column>& columns = reading.data.schema.columns;
  const auto in_sheet = std::ranges::find(columns, "split", &Schema::Column::role);
  const std::string column = in_sheet == columns.end() ? "split" : in_sheet->name;
  std::vector<std::string> unclear;
  std::string example;
  for (std::size_t i = 0; i < roles.size(); ++i) {
    const Specimen& bag = reading.bags[i];
    const auto cell = bag.columns.find(column);
    const std::optional<Role> listed = cell == bag.columns.end() ? roles[i] : role_named(cell->second);
    // A sheet may choose the validation among the bags of train/.
    if (roles[i] && (listed == Role::test) == (roles[i] == Role::test)) continue;
    unclear.push_back(bag.id);
    example = fmt::format("bag {} lies in {}{}", in_quotes(bag.id),
                          in_quotes(fmt::format("./{}", fmt::join(reading.records[i].folders, "/"))),
                          roles[i] ? ", and the sheet says " + in_quotes(cell->second) : "");
  }
  if (!unclear.empty()) {
    return options.labels_required &&
           reading.audit.add(
               "split-folders",
               fmt::format("some folders are named as the parts of a split, but that does not fit {}: "
                           "{}. Keep each bag in its own one of train, val and test",
                           counted(unclear.size(), "bag"), example),
               unclear);
  }
  if (in_sheet != columns.end()) return true;
  for (std::size_t i = 0; i < roles.size(); ++i)
    reading.bags[i].columns.try_emplace(column, role_name(roles[i].value_or(Role::unused)));
  columns.push_back({"split", column, path.string()});
  return true;
}

/// One for each bag, if each lies in one of a few folders, apart from a split's and those that all share.
std::vector<std::string> class_folders(const std::vector<Record>& records, bool has_split) {
  std::vector<std::string> names;
  for (const Record& record : records) {
    std::vector<std::string> own = record.folders;
    std::erase_if(own, [&](const std::string& name) { return has_split && role_of_folder(name); });
    const auto& first = records[0].folders;
    const auto is_shared = [&](const std::string& name) { return std::ranges::count(first, name) > 0; };
    if (own.empty() || !std::all_of(own.begin(), own.end() - 1, is_shared)) return {};
    names.push_back(own.back());
  }
  if (std::set(names.begin(), names.end()).size() > most_class_folders) names.clear();
  return names;
}

/// Folders that are named as the labels are must agree with them. So must normal/ and tumor/ with 0 and 1,
/// if nearly all do.
void compare_with_labels(const std::vector<std::string>& folders, Reading& reading) {
  std::set<std::string> labels, names;
  for (const Record& record : reading.records) labels.insert(class_key(record.label));
  for (const std::string& folder : folders) names.insert(class_key(folder));
  const bool are_alike = std::ranges::includes(labels, names);
  std::vector<std::string> at_odds;
  std::string example;
  for (std::size_t i = 0; i < folders.size(); ++i) {
    const std::string& label = reading.records[i].label;
    const std::string own = class_key(label), name = class_key(folders[i]);
    if (is_missing_label(label) || (are_alike ? own == name : polarity(own) * polarity(name) >= 0)) continue;
    at_odds.push_back(reading.bags[i].id);
    if (example.empty())
      example = fmt::format("lies in {}, but its label is {}", in_quotes(folders[i]), in_quotes(label));
  }
  if (names.size() < 2 || at_odds.empty() || (!are_alike && 5 * at_odds.size() > folders.size())) return;
  reading.audit.add(
      "folder-class",
      fmt::format("the folders and the sheet give conflicting labels for {}. The first {}: mend one",
                  in_quotes(at_odds, 5), example),
      at_odds);
}

}  // namespace

std::optional<Role> role_of_folder(const std::string& name) {
  if (const std::optional<Role> role = role_named(name)) return role;
  std::vector<std::string> words = words_of_name(name);
  const std::size_t dropped = std::erase_if(words, [](const std::string& word) {
    return is_one_of(
        word, "image images img imgs data dataset features feats bags slides patches tiles scans split");
  });
  if (dropped == 0 || words.size() != 1) return std::nullopt;
  return words[0] == "ts" ? Role::test : role_named(words[0]);
}

void read_folder_names(const std::filesystem::path& path, const ReadOptions& options, Reading& reading) {
  if (options.ignores_labels) return;
  const bool has_split = take_split(path, options, reading);
  const std::vector<std::string> folders = class_folders(reading.records, has_split);
  if (folders.empty() || !reading.data.has_classes() || !options.instances.empty()) return;
  if (!options.labels.empty()) return compare_with_labels(folders, reading);
  for (std::size_t i = 0; i < folders.size(); ++i) reading.records[i].label = folders[i];
  reading.has_labels = true;
  reading.data.schema.columns.push_back({"label", "the folder's name", path.string()});
}

}  // namespace milgrad::app
