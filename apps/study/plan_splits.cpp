// Which bags a run trains on and tests, where that is given.
#include <milgrad/apps/study/run.hpp>

namespace milgrad {
namespace {

using app::in_quotes, app::OptionName;

/// Those of the data's columns of splits that hold back some of these bags from training.
std::vector<std::string> columns_that_hold_back(const Dataset& data) {
  std::vector<std::string> names;
  for (const std::string& name : app::columns_with_role(data, "split")) {
    std::set<std::optional<Role>> roles;
    for (const std::string& value : column_of(data, name)) roles.insert(app::role_named(value));
    if (roles.size() > 1) names.push_back(name);
  }
  return names;
}

/// A model that has trained on a sheet's test bags would later score well on them.
Splits split_of_the_sheet(const Dataset& data, Audit& audit) {
  const std::vector<std::string> names = columns_that_hold_back(data);
  if (names.empty()) return {};
  try {
    require(names.size() == 1, "the columns {} each hold a split", in_quotes(names));
    const Splits splits = {folds_from_column(data, names[0])};
    const std::string text =
        fmt::format("column {} holds a split, and the run keeps to it", in_quotes(names[0]));
    return audit.add("split-column", text) ? splits : Splits();
  } catch (const Error& error) {
    audit.add("unclear-split", fmt::format("{}: name the split with {}, and give each bag its part",
                                           error.what(), OptionName{"split_column"}));
    return {};
  }
}

void look_for_parted_groups(const Dataset& data, const Splits& splits, Audit& audit) {
  try {
    for (const std::vector<Fold>& folds : splits) {
      for (const Fold& fold : folds) require_separate(data, fold);
    }
  } catch (const Error& error) {
    audit.add("leaky-split", error.what());
  }
}

}  // namespace

std::vector<std::string> app::columns_with_role(const Dataset& data, const std::string& role) {
  const auto is_in_bags = [&](const std::string& name) {
    const auto has_it = [&](const Bag& bag) { return data.about(bag).columns.contains(name); };
    const auto differs_within = [&](const Bag& bag) {
      return !has_it(bag) && data.about(bag).parts.size() > 1;
    };
    return std::ranges::any_of(data.bags, has_it) && std::ranges::none_of(data.bags, differs_within);
  };
  std::vector<std::string> names;
  for (const Schema::Column& column : data.schema.columns) {
    if (column.role == role && is_in_bags(column.name)) names.push_back(column.name);
  }
  return names;
}

Splits given_splits(const Plan& plan, const Dataset& data, Audit& audit) {
  const Plan usual;
  const std::array sources = {!plan.split_column.empty(), !plan.splits.empty(), !plan.leave_out.empty(),
                              plan.folds != usual.folds || plan.repeats != usual.repeats};
  require(std::ranges::count(sources, true) <= 1, "give only one of {}, {}, {}, and {} or {}",
          OptionName{"split_column"}, OptionName{"splits"}, OptionName{"leave_out"}, OptionName{"folds"},
          OptionName{"repeats"});
  Splits splits = plan.splits;
  if (!plan.split_column.empty()) splits = {folds_from_column(data, plan.split_column)};
  if (!plan.leave_out.empty()) splits = {leave_out(data, plan.leave_out)};
  if (splits.empty() && plan.goal == Plan::Goal::train) splits = split_of_the_sheet(data, audit);
  for (const std::vector<Fold>& folds : splits) {
    for (const Fold& fold : folds)
      require(fold.roles.size() == data.bags.size(), "fold {} has {} roles for {} bags", fold.name,
              fold.roles.size(), data.bags.size());
  }
  if (plan.goal == Plan::Goal::cv) {
    const Splits as_given = splits;
    for (std::vector<Fold>& folds : splits) test_on_validation(folds);
    if (splits != as_given)
      audit.add("no-test-part",
                "the split has no test bags, so cv tests on 'val', and chooses no epoch on it");
    app::require_testable(*task_of(data), data.bags, splits);
  }
  look_for_parted_groups(data, splits, audit);
  return splits;
}

}  // namespace milgrad
