#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/study/report/comparison.hpp>

namespace milgrad::app {
namespace {

std::string with_sign(std::optional<double> value) { return (value > 0.0 ? "+" : "") + rounded(value); }

Report::Rows compared_rows(const Task& task, const Comparison& comparison) {
  Report::Rows rows = {{"figure", "run", "value", "95% interval", "minus the first", "paired 95% interval"}};
  for (const auto& [key, title] : task.figures()) {
    for (const Comparison::Run& run : comparison.runs) {
      const bool is_first = &run == comparison.runs.data(), is_p_value = key.ends_with("_p");
      const bool has_difference = !is_first && !is_p_value;
      rows.push_back({is_first ? title : "", run.folder.string(), rounded(run.estimate.mean[key]),
                      is_p_value ? "" : interval_of(run.estimate, key),
                      has_difference ? with_sign(run.difference.mean[key]) : "",
                      has_difference ? interval_of(run.difference, key, with_sign) : ""});
    }
  }
  return rows;
}

std::string verdict_on(const Comparison::Run& run, const Comparison::Run& first, const Task::Figure& main) {
  const Estimate& gain = run.difference;
  const char* relation = gain.low[main.key] > 0    ? "is better than"
                         : gain.high[main.key] < 0 ? "is worse than"
                                                   : "cannot be told from";
  const std::string range = interval_of(gain, main.key, with_sign);
  return fmt::format("{} {} {}: {} {} ({}).", run.folder.string(), relation, first.folder.string(),
                     main.title, with_sign(gain.mean[main.key]), range.empty() ? "no interval" : range);
}

Chart intervals_chart(const Comparison& comparison, const Task::Figure& main) {
  Chart chart{.title = main.title + ", with 95% intervals", .x = main.title, .y = "", .rows = true};
  std::filesystem::path shared = comparison.runs[0].folder.parent_path();
  for (const Comparison::Run& run : comparison.runs) {
    while (shared.has_relative_path() && !run.folder.string().starts_with(shared.string() + "/"))
      shared = shared.parent_path();
  }
  for (const Comparison::Run& run : comparison.runs) {
    const double row = -1 - double(chart.series.size());
    const Estimate& own = run.estimate;
    chart.series.push_back(
        {run.folder.lexically_proximate(shared).string(),
         {{own.low[main.key], row}, {own.mean[main.key], row}, {own.high[main.key], row}}});
  }
  return chart;
}

}  // namespace

void run_compare(const Flags& flags) {
  const Comparison comparison = compare_runs(flags.runs, flags.seed);
  const Dataset& data = comparison.data;
  const Comparison::Run& first = comparison.runs[0];
  const RunFolder folder(flags, {{"runs", std::vector<std::string>(flags.runs.begin(), flags.runs.end())},
                                 {"task", data.task},
                                 {"seed", flags.seed}});

  const std::string method = fmt::format(
      "{} runs on the same {}. The intervals are by {}, and each difference scores both runs on the same "
      "resamplings. They allow for the choice of bags, not for the luck of training or for trying many runs.",
      flags.runs.size(), app::counted(data.bags.size(), "bag"), data.group_noun);
  Findings findings(folder, data, "A comparison of runs", method);
  const Task::Figure& main = findings.main;
  findings.summary = method + "\n";
  findings.results = {{"task", data.task}, {"bags", data.bags.size()}, {"classes", data.classes}};
  for (const std::string& warning : comparison.warnings) findings.warn(warning);
  findings.table("All figures", compared_rows(*findings.task, comparison));

  for (const Comparison::Run& run : comparison.runs) {
    const std::string name = run.folder.string();
    findings.results["runs"].push_back(with_interval(run.estimate, data.group_noun, {{"run", name}}));
    findings.report.figure(name, run.estimate.mean[main.key],
                           &run == &first ? main.title : verdict_on(run, first, main));
    if (&run == &first) continue;
    findings.results["differences"].push_back(
        with_interval(run.difference, data.group_noun, {{"run", name}, {"minus", first.folder.string()}}));
    findings.summary += "\n" + verdict_on(run, first, main) + "\n";
  }
  findings.report.chart("comparison", intervals_chart(comparison, main));
  findings.finish();
}

}  // namespace milgrad::app
