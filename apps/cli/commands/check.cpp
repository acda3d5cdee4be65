#include <milgrad/apps/cli/commands/commands.hpp>

namespace milgrad::app {

void run_check(const Flags& flags) {
  const DataCheck check = check_with_splits(flags, flags.read);
  const Dataset& data = check.data;
  Json classes = Json::object(), schema = Json::array();
  std::string summary;
  for (const auto& [role, name, file] : data.schema.columns) {
    schema.push_back({{"role", role}, {"column", name}, {"file", file}});
    summary += fmt::format("{:<10}{} in {}\n", role + ":", app::in_quotes(name), file);
  }
  const std::vector<Index> sizes = detail::class_sizes(data);
  for (std::size_t c = 0; c < sizes.size(); ++c) classes[data.classes[c]] = sizes[c];
  Index instances = 0, smallest = 0, largest = 0, features = 0;
  for (const Bag& bag : data.bags) {
    if (!bag.read) continue;
    smallest = instances == 0 ? bag.size() : std::min(smallest, bag.size());
    largest = std::max(largest, bag.size());
    instances += bag.size();
    features = bag.instance_shape().count();
  }
  const std::size_t groups = groups_of(data.bags).size();

  if (instances > 0) {
    summary += fmt::format("{}\nA bag has {} to {} instances.", describe(data), smallest, largest);
    if (groups < data.bags.size())
      summary += fmt::format(" The bags form {}.", app::counted(groups, data.group_noun));
    summary += "\n";
  }
  for (const auto& [kind, lines] : {std::pair("note", &check.notes),
                                    {"skipped", &check.skipped},
                                    {"warning", &check.warnings},
                                    {"problem", &check.problems}}) {
    for (const std::string& line : *lines) summary += fmt::format("{}: {}\n", kind, line);
  }
  if (check.problems.empty())
    summary += check.warnings.empty() ? "No problems.\n" : "Nothing stops a run, but read the warnings.\n";
  finish_without_files(flags,
                       {{"bags", data.bags.size()},
                        {"instances", instances},
                        {"features", features},
                        {"groups", groups},
                        {"classes", classes},
                        {"positive", data.classes.size() == 2 ? Json(data.classes[1]) : Json()},
                        {"problems", check.problems},
                        {"notes", check.notes},
                        {"warnings", check.warnings},
                        {"skipped", check.skipped},
                        {"task", data.task},
                        {"schema", schema}},
                       summary);
  std::fflush(stdout);
  if (check.problems.size() > 1)
    fail("the data has {} problems; the first: {}", check.problems.size(), check.problems[0]);
  check.require_usable();
}

}  // namespace milgrad::app
