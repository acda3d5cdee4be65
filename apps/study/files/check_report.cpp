#include <milgrad/apps/study/files/check_report.hpp>

#include <numeric>

#include <milgrad/apps/study/report/metrics.hpp>
#include <milgrad/apps/study/settings.hpp>

namespace milgrad::app {
namespace {

std::string first_lines(const std::string& kind, const std::vector<std::string>& lines) {
  constexpr std::size_t most = 8;
  std::string text;
  for (std::size_t i = 0; i < std::min(lines.size(), most); ++i)
    text += fmt::format("{}: {}\n", kind, lines[i]);
  if (lines.size() > most)
    text += fmt::format("{}: and {} more, which {} lists\n", kind, lines.size() - most, OptionName{"json"});
  return text;
}

std::string describe_account(const Cohort& cohort) {
  std::vector<std::string> counts;
  counts.reserve(cohort.account.size());
  const Settings left_out = {
      {"companions", "documents or copies"}, {"litter", "system files"}, {"masks", "masks"}};
  for (const auto& [kind, files] : cohort.account)
    counts.push_back(left_out.contains(kind)
                         ? fmt::format("{} {} (left out)", left_out.at(kind), files.size())
                         : fmt::format("{} {}", kind, files.size()));
  return counts.empty() ? "" : fmt::format("Files: {}.\n", fmt::join(counts, ", "));
}

}  // namespace

Shown write_check(Store& store, const DataCheck& check) {
  const Dataset& data = check.data;
  Json schema = Json::array(), classes = Json::object();
  std::string text;
  for (const auto& [role, name, file] : data.schema.columns) {
    schema.push_back({{"role", role}, {"column", name}, {"file", file}});
    text += fmt::format("{:<10}{} in {}\n", role + ":", in_quotes(name), file);
  }
  if (!data.schema.group_pattern.empty())
    text += fmt::format("{:<10}{} in the bags' ids\n", "patient:", in_quotes(data.schema.group_pattern));
  const std::vector<Index> class_counts = class_sizes(data);
  for (std::size_t c = 0; c < class_counts.size(); ++c) classes[data.classes[c]] = class_counts[c];

  Bags readable = data.bags;
  std::erase_if(readable, [](const Bag& bag) { return !bag.read; });
  const std::vector<Index> sizes = mapped(readable, &Bag::size);
  const std::size_t groups = groups_of(data.bags).size();
  if (!readable.empty()) {
    text += fmt::format("{}\nA bag has {} to {} instances.", describe(data), std::ranges::min(sizes),
                        std::ranges::max(sizes));
    text += groups < data.bags.size() ? fmt::format(" The bags form {}.\n", counted(groups, data.group_noun))
                                      : "\n";
  }

  std::vector<std::string> problems = check.problems, notes = check.notes;
  std::ranges::copy(check.audit.texts(Finding::refused), std::back_inserter(problems));
  std::ranges::copy(check.audit.texts(Finding::handled), std::back_inserter(notes));
  text += describe_account(check) + first_lines("note", check.notes) +
          first_lines("note", check.audit.texts(Finding::handled));
  text += first_lines("skipped", check.skipped) + first_lines("allowed", check.audit.texts(Finding::allowed));
  text += first_lines("warning", check.audit.texts(Finding::noted)) + first_lines("problem", problems);
  if (problems.empty()) text += "No problems.\n";

  Json all = {{"bags", data.bags.size()},
              {"instances", std::accumulate(sizes.begin(), sizes.end(), Index{0})},
              {"features", readable.empty() ? 0 : readable.back().instance_shape().count()},
              {"groups", groups},
              {"classes", classes},
              {"positive", data.classes.size() == 2 ? Json(data.classes[1]) : Json()},
              {"problems", problems},
              {"notes", notes},
              {"skipped", check.skipped},
              {"files", check.account},
              {"task", data.task},
              {"schema", schema},
              {"group_pattern", data.schema.group_pattern}};
  all.update(as_json(check.audit));
  store.begin({"check"});
  return finish(store, all, text);
}

}  // namespace milgrad::app
