#include <milgrad/datasets/readers/cohort/given_splits.hpp>

#include <set>

#include <milgrad/datasets/readers/cohort/option_name.hpp>
#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad {
namespace {

using app::in_quotes;

std::string spelling_of_column(const Specimens& bags, const std::string& name) {
  std::set<std::string> all;
  for (const Specimen& bag : bags) {
    for (const auto& cell : bag.columns) all.insert(cell.first);
  }
  if (all.contains(name)) return name;
  std::vector<std::string> alike;
  for (const std::string& own : all) {
    if (app::plain_name(own) == app::plain_name(name)) alike.push_back(own);
  }
  const bool are_joined = !bags.empty() && !bags[0].parts.empty();
  require(!alike.empty(), "the bags have no column {}{}{}", in_quotes(name),
          are_joined ? ", or each patient's bags differ in it" : "",
          all.empty() ? "" : ". Their columns are: " + in_quotes({all.begin(), all.end()}, 200));
  require(alike.size() == 1, "{} may be any of the columns {}", in_quotes(name), in_quotes(alike));
  return alike[0];
}

std::vector<std::string> filled_column(const Dataset& data, const std::string& column) {
  const Bags& bags = data.bags;
  std::vector<std::string> values = column_of(data, column), lacking;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    if (app::is_missing(values[i])) lacking.push_back(bags[i].id);
  }
  require(lacking.empty(), "column {} has no value for {}: {}", in_quotes(column),
          app::counted(lacking.size(), "bag"), in_quotes(lacking));
  return values;
}

std::vector<Fold> fold_for_each_value(const std::vector<std::string>& values, const std::string& column) {
  const std::set<std::string> different(values.begin(), values.end());
  std::vector<std::string> names(different.begin(), different.end());
  std::sort(names.begin(), names.end(), app::natural_less);
  require(names.size() >= 2, "folds need two different values in column {}, and it has only {}",
          in_quotes(column), in_quotes(names));
  require(names.size() <= 10'000, "column {} has {} values, past the limit of 10,000 folds",
          in_quotes(column), names.size());
  std::vector<Fold> folds;
  for (const std::string& name : names) {
    Fold& fold = folds.emplace_back(Fold{name, {}});
    for (const std::string& value : values) fold.roles.push_back(value == name ? Role::test : Role::train);
  }
  return folds;
}

/// Apostrophes keep a spreadsheet from running the text, and a reader from trimming it.
std::string split_cell(const std::string& text) {
  const auto is_at_an_end = [&](std::string_view space) {
    return text.starts_with(space) || text.ends_with(space);
  };
  std::string cell = text.find_first_of("=+-@") == 0 ? "'" + text : text;
  if (text.starts_with('\'') ||
      std::ranges::any_of(app::split_at(',', " ,\t,\n,\v,\f,\r,\u00a0"), is_at_an_end))
    cell = "''" + text + "'";
  if (cell.find_first_of(",;|\t\"\r\n") == std::string::npos) return cell;
  return fmt::format("\"{}\"", fmt::join(app::split_at('"', cell), "\"\""));
}

}  // namespace

std::string_view app::role_name(Role role) {
  constexpr std::array<std::string_view, 4> names = {"train", "val", "test", "unused"};
  return names.at(std::size_t(role));
}

std::optional<Role> app::role_named(std::string_view word) {
  std::string plain = plain_name(word);
  if (plain.ends_with("set")) plain.resize(plain.size() - 3);
  if (is_one_of(plain, "train training tr trn")) return Role::train;
  if (is_one_of(plain, "val valid validation validate validating dev tune tuning")) return Role::validation;
  if (is_one_of(plain, "test testing te tst holdout heldout")) return Role::test;
  if (is_one_of(plain, "unused exclude excluded ignore skip")) return Role::unused;
  return std::nullopt;
}

std::vector<std::string> column_of(const Dataset& data, const std::string& name) {
  const Specimens bags = data.specimens();
  const std::string column = spelling_of_column(bags, name);
  std::map<std::string, std::string> first_spelling;
  std::vector<std::string> values;
  for (const Specimen& bag : bags) {
    const auto cell = bag.columns.find(column);
    const bool found = cell != bag.columns.end();
    require(found || bag.parts.size() < 2, "the bags of patient {} differ in column {}", in_quotes(bag.id),
            in_quotes(column));
    const std::string value = found ? cell->second : "";
    values.push_back(first_spelling.emplace(app::lower_case(value), value).first->second);
  }
  return values;
}

std::vector<Fold> folds_from_column(const Dataset& data, const std::string& column) {
  const Bags& bags = data.bags;
  std::vector<std::string> values = filled_column(data, column);
  if (std::none_of(values.begin(), values.end(), app::role_named)) {
    std::transform(values.begin(), values.end(), values.begin(), app::without_zero_decimals);
    require(std::count(values.begin(), values.end(), "-1") == 0,
            "column {} has a fold -1, which some mean for training and some for testing: give those bags a "
            "fold, or leave them out",
            in_quotes(column));
    const auto is_flag = [](const std::string& value) {
      return app::is_one_of(app::lower_case(value), "0 1 true false yes no");
    };
    require(!std::all_of(values.begin(), values.end(), is_flag) ||
                (app::has_part(column, "fold") && !app::has_part(column, "0 1 2 3 4 5 6 7 8 9 is")),
            "column {} may mark one part, or number two folds: write train and test in it or, for two folds, "
            "give {}",
            in_quotes(column), app::OptionName{"leave_out"});
    return fold_for_each_value(values, column);
  }
  Fold fold{column, {}};
  for (std::size_t i = 0; i < bags.size(); ++i) {
    const std::optional<Role> role = app::role_named(values[i]);
    require(role.has_value(), "bag {} has {} in column {}, where the others have train, val, test or unused",
            in_quotes(bags[i].id), in_quotes(values[i]), in_quotes(column));
    fold.roles.push_back(*role);
  }
  require(std::count(fold.roles.begin(), fold.roles.end(), Role::train) > 0,
          "no bag has 'train' in column {}", in_quotes(column));
  return {fold};
}

std::vector<Fold> leave_out(const Dataset& data, const std::string& column) {
  return fold_for_each_value(filled_column(data, column), column);
}

void test_on_validation(std::vector<Fold>& folds) {
  for (Fold& fold : folds) {
    if (std::count(fold.roles.begin(), fold.roles.end(), Role::test) == 0)
      std::replace(fold.roles.begin(), fold.roles.end(), Role::validation, Role::test);
  }
}

void require_separate(const Dataset& data, const Fold& fold) {
  const Specimens bags = data.specimens();
  require(fold.roles.size() == bags.size(), "split {} has {} roles for {} bags", in_quotes(fold.name),
          fold.roles.size(), bags.size());
  const auto placed = [&](std::size_t i) {
    return fmt::format("{} ({})", in_quotes(bags[i].id), app::role_name(fold.roles[i]));
  };
  for (const bool is_patient : {true, false}) {
    std::map<std::string, std::size_t> first_of;
    std::set<std::string> parted;
    std::vector<std::string> shown;
    for (std::size_t i = 0; i < bags.size(); ++i) {
      const std::string& key = is_patient ? bags[i].patient : bags[i].group;
      if (fold.roles[i] == Role::unused || key.empty()) continue;
      const std::size_t first = first_of.emplace(key, i).first->second;
      if (fold.roles[first] == fold.roles[i] || !parted.insert(key).second || shown.size() == 20) continue;
      const std::string both = placed(first) + " and " + placed(i);
      shown.push_back(is_patient
                          ? fmt::format("patient {} has {}", in_quotes(key), both)
                          : fmt::format("{} are duplicates, or of one group ({})", both, in_quotes(key)));
    }
    require(parted.empty(), "split {} separates bags that belong together, in {}: {}", in_quotes(fold.name),
            app::counted(parted.size(), "case"), fmt::join(shown, "; "));
  }
}

void write_splits(const std::filesystem::path& path, const Bags& bags, const Splits& repeats) {
  io::AtomicFile file(path);
  file.write("bag,repeat,fold,role\n");
  for (std::size_t repeat = 0; repeat < repeats.size(); ++repeat) {
    const std::vector<Fold>& folds = repeats[repeat];
    std::vector<std::size_t> trained(bags.size()), unused(bags.size());
    for (const Fold& fold : folds) {
      require(fold.roles.size() == bags.size(), "split {} has {} roles for {} bags", in_quotes(fold.name),
              fold.roles.size(), bags.size());
      for (std::size_t i = 0; i < bags.size(); ++i) {
        trained[i] += fold.roles[i] == Role::train ? 1 : 0;
        unused[i] += fold.roles[i] == Role::unused ? 1 : 0;
      }
    }
    for (const Fold& fold : folds) {
      // Training goes without saying, unless the bag or the fold would then have no row.
      const bool only_trains = std::none_of(fold.roles.begin(), fold.roles.end(), [](Role role) {
        return role == Role::test || role == Role::validation;
      });
      for (std::size_t i = 0; i < bags.size(); ++i) {
        const bool needs_row = only_trains || (trained[i] == folds.size() && &fold == folds.data());
        if (unused[i] == folds.size() || (fold.roles[i] == Role::train && !needs_row)) continue;
        file.write(fmt::format("{},{},{},{}\n", split_cell(bags[i].id), repeat + 1, split_cell(fold.name),
                               app::role_name(fold.roles[i])));
      }
    }
  }
  file.commit();
}

}  // namespace milgrad
