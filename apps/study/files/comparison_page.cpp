#include <milgrad/apps/study/files/comparison.hpp>
#include <milgrad/apps/study/report/metrics.hpp>

namespace milgrad {
namespace {

using namespace app;

Report::Rows compared_rows(const Task& task, const Comparison& comparison) {
  Report::Rows rows = {{"figure", "run", "value", "95% interval", "minus the first", "paired 95% interval"}};
  for (const auto& [key, title] : task.figures()) {
    for (const Comparison::Run& run : comparison.runs) {
      const bool is_first = &run == comparison.runs.data(), is_p_value = key.ends_with("_p");
      const bool has_difference = !is_first && !is_p_value;
      rows.push_back({title, run.folder.string(), rounded(run.estimate.mean[key]),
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

Shown write_comparison(Store& store, const Comparison& comparison, std::uint64_t seed) {
  const Dataset& data = comparison.data;
  const Comparison::Run& first = comparison.runs[0];
  const auto name_of = [](const Comparison::Run& run) { return run.folder.string(); };
  store.begin({"compare", {{"runs", mapped(comparison.runs, name_of)}, {"task", data.task}, {"seed", seed}}});

  const std::string method = fmt::format(
      "{} runs on the same {}. The intervals are by {}, and each difference scores both runs on the same "
      "resamplings. They do not allow for trying many runs.",
      comparison.runs.size(), counted(data.bags.size(), "bag"), data.group_noun);
  const std::string allowed = allowed_in_words(comparison.allowed);
  const std::shared_ptr<const Task> task = task_of(data);
  const Task::Figure main = task->figures()[0];
  Report report("A comparison of runs", method);
  report.say(method);
  Json metrics = {{"task", data.task},
                  {"bags", data.bags.size()},
                  {"classes", data.classes},
                  {"allowed", comparison.allowed},
                  {"warnings", Json::array()}};
  for (const Comparison::Run& run : comparison.runs) {
    const std::string name = name_of(run),
                      verdict = &run == &first ? main.title + ". The others are compared with this run."
                                               : verdict_on(run, first, main);
    metrics["runs"].push_back(with_interval(run.estimate, data.group_noun, {{"run", name}}));
    report.figure(name, run.estimate.mean[main.key], verdict + allowed);
    if (&run == &first) continue;
    metrics["differences"].push_back(
        with_interval(run.difference, data.group_noun, {{"run", name}, {"minus", name_of(first)}}));
    report.say(verdict + allowed);
  }
  report.table("All figures", compared_rows(*task, comparison));
  report.chart("comparison", intervals_chart(comparison, main));
  return finish(store, metrics, report.text(), &report);
}

}  // namespace milgrad
