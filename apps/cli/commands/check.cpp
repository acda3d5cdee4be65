#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/study/files/check_report.hpp>

namespace milgrad::app {

Shown check_command(const Flags& flags) {
  require(flags.seed == 1 && flags.plan.recipe.training.chunk == 0,
          "check reads neither --seed nor --chunk-size");
  Store store = store_for(flags, false);
  DataCheck check = check_data(flags.data, read_options_for(flags, {}, std::nullopt));
  try {
    if (check.problems.empty()) given_splits(plan_for(flags, Plan::Goal::cv, check), check.data, check.audit);
  } catch (const Error& error) {
    check.problems.emplace_back(error.what());
  }
  print(write_check(store, check), flags.json);
  std::fflush(stdout);
  if (check.problems.size() > 1)
    fail("the data has {} problems; the first: {}", check.problems.size(), check.problems[0]);
  check.require_usable();
  return {};
}

}  // namespace milgrad::app
