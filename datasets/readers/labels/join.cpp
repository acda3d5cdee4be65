// Several sheets become one, with a row for each pair of rows that share an id.
#include <milgrad/datasets/readers/labels/cells.hpp>
#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/column_clues.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {
namespace {

using RowsById = std::map<std::string, std::vector<Index>>;
using Spelling = std::string (*)(std::string_view);

RowsById rows_by_id(const Sheet& sheet, Index column, Spelling spelling) {
  RowsById rows;
  for (Index row = sheet.columns.first_row; row < sheet.table.rows(); ++row) {
    const std::string_view cell = sheet.table.cell(row, column);
    if (!is_missing_label(cell)) rows[spelling(cell)].push_back(row);
  }
  return rows;
}

bool names_an_id(const std::string& name) {
  return is_among(plain_name(name), bag_names) || names_a_patient(name);
}

bool name_the_same_ids(const std::string& a, const std::string& b) {
  return names_an_id(a) && names_an_id(b) && names_a_patient(a) == names_a_patient(b);
}

/// The columns on which two sheets are joined. One that shares no ids is none.
struct Key {
  explicit operator bool() const { return shared_ids > 0; }
  Index left = 0, right = 0;
  Spelling spelling = folded;
  std::size_t shared_ids = 0;
};

/// One sheet may have a.svs for the other's a. But as paths, 12/20 and 13/20 would become one.
Key key_from(const Sheet& left, Index i, const Sheet& right, Index j) {
  const RowsById a = rows_by_id(left, i, folded), b = rows_by_id(right, j, folded);
  const auto is_unique = [](const RowsById& rows) {
    return std::all_of(rows.begin(), rows.end(), [](const auto& entry) { return entry.second.size() == 1; });
  };
  if (!names_an_id(left.columns.names[i]) && !is_unique(a) && !is_unique(b)) return {i, j};
  const auto shared = [](const RowsById& one, const RowsById& other) -> std::size_t {
    return std::count_if(one.begin(), one.end(),
                         [&](const auto& entry) { return other.contains(entry.first); });
  };
  const RowsById bare_a = rows_by_id(left, i, bare_id), bare_b = rows_by_id(right, j, bare_id);
  const bool are_files = shared(a, b) == 0 && bare_a.size() == a.size() && bare_b.size() == b.size();
  return are_files ? Key{i, j, bare_id, shared(bare_a, bare_b)} : Key{i, j, folded, shared(a, b)};
}

std::set<std::string> ids_in(const Sheet& sheet, Index column) {
  std::set<std::string> ids;
  for (Index row = sheet.columns.first_row; row < sheet.table.rows(); ++row)
    ids.emplace(sheet.table.cell(row, column));
  return ids;
}

/// 058 and 58 may be two patients, or one whose zeros a spreadsheet has dropped.
void refuse_dropped_zeros(const std::set<std::string>& padded, const std::set<std::string>& plain,
                          const std::string& files, Reading& reading) {
  for (const std::string& id : padded) {
    const std::string shorter = id.substr(std::min(id.find_first_not_of('0'), id.size()));
    if (shorter.empty() || !is_number(shorter) || plain.contains(id) || padded.contains(shorter)) continue;
    if (!plain.contains(shorter) && !plain.contains(shorter + ".0")) continue;
    reading.audit.add("similar-ids",
                      fmt::format("{} have the patients {} and {}: if a spreadsheet has dropped the "
                                  "zeros, spell them alike",
                                  files, in_quotes(id), in_quotes(shorter)));
    return;
  }
}

/// Gives the right sheet's ids the spelling that they have in the left one.
void respell_ids(const Sheet& left, Sheet& right, Reading& reading) {
  for (Index i = 0; i < std::ssize(left.columns.names); ++i) {
    const std::string& name = left.columns.names[i];
    if (name.empty() || !(names_an_id_or_label(name) || names_a_specimen(name))) continue;
    for (Index j = 0; j < std::ssize(right.columns.names); ++j) {
      const std::string& other = right.columns.names[j];
      if (plain_name(name) != plain_name(other) && !name_the_same_ids(name, other)) continue;
      const std::set<std::string> known = ids_in(left, i), own = ids_in(right, j);
      right.table.replace_cells(j, respellings(own, known));
      if (!names_a_patient(name)) continue;
      refuse_dropped_zeros(known, own, left.file + " and " + right.file, reading);
      refuse_dropped_zeros(own, known, left.file + " and " + right.file, reading);
    }
  }
}

/// Of the columns that both sheets have, or that name ids in both, the pair that shares the most values. A
/// column without an id's name must tell one sheet's rows apart.
Key find_key(const Sheet& left, const Sheet& right) {
  Key best;
  for (Index i = 0; i < std::ssize(left.columns.names); ++i) {
    const std::string& name = left.columns.names[i];
    if (name.empty() || plain_name(name).starts_with("unnamed") || plain_name(name) == "index") continue;
    std::set<std::optional<Index>> partners = {find_column(right.columns.names, name)};
    for (Index j = 0; names_an_id(name) && j < std::ssize(right.columns.names); ++j) {
      if (name_the_same_ids(name, right.columns.names[j])) partners.insert(j);
    }
    partners.erase(std::nullopt);
    for (const std::optional<Index> j : partners) {
      const Key key = key_from(left, i, right, *j);
      if (key.shared_ids > best.shared_ids) best = key;
    }
  }
  return best;
}

/// Without a key, the right sheet's rows follow the left one's.
Sheet join_sheets(const Sheet& left, const Sheet& right, const Key& key) {
  Sheet joined{
      TextTable(), {.has_header = true, .names = left.columns.names}, left.file + " and " + right.file};
  std::vector<std::string>& names = joined.columns.names;
  std::map<Index, Index> in_right;  // for the joined columns that the right sheet has
  for (Index j = 0; j < std::ssize(right.columns.names); ++j) {
    const std::string& name = right.columns.names[j];
    const Index end = std::ssize(names);
    Index place = is_number(name) ? end : find_column(left.columns.names, name).value_or(end);
    if (key && j == key.right) place = key.left;
    in_right[place] = j;
    if (place == end) names.push_back(name);
  }
  // Where the sheets differ in a shared column, each gives a row: a conflict, if that column is used.
  const auto add_rows = [&](std::optional<Index> left_row, std::optional<Index> right_row) {
    require(joined.table.rows() <= 100 * (left.table.rows() + right.table.rows()),
            "{}: the column that they share repeats too often in both to be an id", joined.file);
    bool differ = false;
    for (const bool left_first : {true, false}) {
      for (Index i = 0; i < std::ssize(names); ++i) {
        const std::string_view a = left_row ? left.table.cell(*left_row, i) : "";
        const std::string_view b =
            right_row && in_right.contains(i) ? right.table.cell(*right_row, in_right[i]) : "";
        differ = differ || (!a.empty() && !b.empty() && a != b);
        joined.table.add_cell(b.empty() || (left_first && !a.empty()) ? a : b);
      }
      joined.table.end_row(left_row && left_first ? left.table.line(*left_row)
                                                  : right.table.line(*right_row));
      if (!differ) break;
    }
  };
  RowsById partners = key ? rows_by_id(right, key.right, key.spelling) : RowsById();
  std::set<Index> paired;
  for (Index row = left.columns.first_row; row < left.table.rows(); ++row) {
    const std::vector<Index>& own = partners[key ? key.spelling(left.table.cell(row, key.left)) : ""];
    if (own.empty()) add_rows(row, std::nullopt);
    for (const Index partner : own) add_rows(row, partner);
    paired.insert(own.begin(), own.end());
  }
  for (Index row = right.columns.first_row; row < right.table.rows(); ++row) {
    if (!paired.contains(row)) add_rows(std::nullopt, row);
  }
  return joined;
}

}  // namespace

Sheet read_sheets(const ReadOptions& options, Reading& reading) {
  const auto read = [&](const std::filesystem::path& path) {
    return io::naming_file(path, [&] {
      Sheet sheet{TextTable::from_sheet(path), {}, path.string()};
      sheet.columns = require_header(sheet.table, options, reading);
      return sheet;
    });
  };
  Sheet sheet = read(options.labels);
  std::vector<Sheet> rest;
  std::transform(options.more_labels.begin(), options.more_labels.end(), std::back_inserter(rest), read);
  while (!rest.empty()) {
    for (Sheet& other : rest) respell_ids(sheet, other, reading);
    // Sheets with the same columns are parts of one list.
    const auto next = std::find_if(rest.begin(), rest.end(), [&](const Sheet& other) {
      return other.columns.names == sheet.columns.names || find_key(sheet, other);
    });
    if (next == rest.end()) {
      fail("{} and {} share no column of ids, with ids in common. {}; and: {}", sheet.file, rest[0].file,
           sheet.columns.listing(), in_quotes(rest[0].columns.names, 300));
    }
    const Key key = next->columns.names == sheet.columns.names ? Key() : find_key(sheet, *next);
    if (key)
      reading.notes.push_back(fmt::format("{} and {} are joined on {}", sheet.file, next->file,
                                          in_quotes(sheet.columns.names[key.left])));
    sheet = join_sheets(sheet, *next, key);
    rest.erase(next);
  }
  return sheet;
}

}  // namespace milgrad::app
