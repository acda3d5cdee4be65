#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/cli/training_plan.hpp>
#include <milgrad/datasets/splits.hpp>

namespace milgrad::app {

void run_check(const Flags& flags) {
  const DataCheck check = check_data(flags.data, flags.read);
  const Dataset& data = check.data;
  Json classes = Json::object();
  for (const std::string& name : data.classes) classes[name] = 0;
  Index instances = 0, smallest = 0, largest = 0;
  std::map<Index, Index> widths;
  for (const Bag& bag : data.bags) {
    if (bag.label != Bag::unlabelled)
      classes[data.classes[bag.label]] = classes[data.classes[bag.label]].get<Index>() + 1;
    if (!bag.read) continue;
    smallest = instances == 0 ? bag.size() : std::min(smallest, bag.size());
    largest = std::max(largest, bag.size());
    instances += bag.size();
    ++widths[bag.instance_shape().count()];
  }
  const auto usual = std::max_element(widths.begin(), widths.end(),
                                      [](const auto& a, const auto& b) { return a.second < b.second; });
  const std::size_t groups = detail::groups_of(data.bags).size();
  std::vector<std::string> problems = check.problems;
  problems.insert(problems.end(), check.copies.begin(), check.copies.end());

  std::string summary;
  if (instances > 0)
    summary = fmt::format("{}\nA bag has {} to {} instances.", describe(data), smallest, largest);
  if (instances > 0)
    summary +=
        groups < data.bags.size() ? fmt::format(" The bags form {} groups (patients).\n", groups) : "\n";
  for (const std::string& note : check.notes) summary += fmt::format("note: {}\n", note);
  for (const std::string& problem : problems) summary += fmt::format("problem: {}\n", problem);
  finish_without_files(flags,
                       {{"bags", data.bags.size()},
                        {"instances", instances},
                        {"features", widths.empty() ? 0 : usual->first},
                        {"groups", groups},
                        {"classes", classes},
                        {"positive", data.classes.size() == 2 ? Json(data.classes[1]) : Json()},
                        {"problems", problems},
                        {"notes", check.notes}},
                       summary + (problems.empty() ? "No problems.\n" : ""));
  std::fflush(stdout);
  if (check.problems.size() > 1)
    fail("the data has {} problems; the first: {}", check.problems.size(), check.problems[0]);
  check.require_usable();
}

}  // namespace milgrad::app
