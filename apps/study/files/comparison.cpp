#include <milgrad/apps/study/files/comparison.hpp>

#include <nlohmann/json.hpp>

#include <milgrad/apps/study/report/csv_files.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad {
namespace {

using app::in_quotes;

/// A row of predictions.csv.
struct StoredRow {
  const std::string& text(const std::string& column) const {
    require(cells.contains(column), "it has no column {}", in_quotes(column));
    return cells.at(column);
  }
  double number(const std::string& column) const {
    const std::optional<double> value = app::parse_plain(text(column));
    require(value && std::isfinite(*value), "line {}, column {}: {} is not a number", line, in_quotes(column),
            in_quotes(text(column)));
    return *value;
  }
  int class_in(const std::string& column, const std::vector<std::string>& classes) const {
    require(std::ranges::count(classes, text(column)) == 1, "line {}: {} is not one of the classes", line,
            in_quotes(text(column)));
    return int(std::ranges::find(classes, text(column)) - classes.begin());
  }

  Index line;
  /// By column. It starts with those that a file may lack.
  std::map<std::string, std::string> cells = {
      {"split", "test"}, {"patient", ""}, {"repeat", "1"}, {"fold", ""}, {"group", ""}};
};

/// A finished run, read back from its folder.
struct StoredRun {
  std::string name;
  /// The labelled bags that it tested, in the order of predictions.csv, on which a resampling depends.
  Dataset data = {.bags = {}, .classes = {}};
  std::map<std::string, Specimen> bag_by_id = {};
  /// By repeat, and then by id.
  std::map<std::string, std::map<std::string, Prediction>> predictions = {};
  /// What its own intervals resampled: "bag", "patient", "site" and so on.
  std::string unit = {};
  bool has_given_folds = false;
  /// The bags that its model was trained on, or whose patients it was; and what it overrode.
  std::set<std::string> seen = {};
  std::vector<std::string> allowed = {};
};

/// What the run ranked by. An older file has no logits, and then it is the probabilities.
std::vector<double> stored_ranks(const StoredRow& row, const std::vector<std::string>& classes,
                                 bool is_turned) {
  for (const std::string column : {"raw_logit", "logit"}) {
    if (row.cells.contains(column)) return {is_turned ? -row.number(column) : row.number(column)};
    if (row.cells.contains(column + "_" + classes[0]))
      return app::mapped(classes, [&](const std::string& name) { return row.number(column + "_" + name); });
  }
  return {};
}

/// Runs differ in their thresholds, so each row gets one that gives the class that it has.
Prediction stored_class(const StoredRow& row, const std::vector<std::string>& classes) {
  const int predicted = row.class_in("predicted", classes);
  std::vector<double> logs;
  for (const std::string& name : classes) {
    const double probability = row.number("p_" + name);
    require(probability >= 0 && probability <= 1, "line {}: {} is not a probability", row.line, probability);
    logs.push_back(std::log(std::max(probability, std::numeric_limits<double>::min())));
  }
  if (classes.size() > 2) return {logs};
  return {.logits = {logs[1] - logs[0]}, .threshold = predicted == 1 ? -INFINITY : INFINITY};
}

bool have_one_label(const Bag& a, const Bag& b) { return a.label == b.label && a.target == b.target; }

/// If the run has the same classes as `order`, its logits are put in that order.
void read_stored_predictions(const app::TextTable& table, const std::vector<std::string>& order,
                             StoredRun& run) {
  require(table.rows() > 0, "it is empty");
  std::vector<std::string>& classes = run.data.classes;
  for (Index c = 0; c < table.width(0); ++c) {
    if (table.cell(0, c).starts_with("p_")) classes.emplace_back(table.cell(0, c).substr(2));
  }
  const bool is_turned = order != classes && std::ranges::is_permutation(order, classes);
  if (is_turned) classes = order;
  const bool has_classes = run.data.has_classes(), survival = run.data.outcome() == Outcome::time_and_event;
  require(!has_classes || classes.size() >= 2, "it has no columns of probabilities");

  std::map<std::string, int> folds;
  for (Index r = 1; r < table.rows(); ++r) {
    StoredRow row{table.line(r)};
    for (Index c = 0; c < table.width(0); ++c)
      row.cells[std::string(table.cell(0, c))] = app::without_guard(table.cell(r, c));
    if (row.text("split") != "test" || row.text(survival ? "time" : "label").empty()) continue;
    Specimen bag;
    bag.id = row.text("bag");
    bag.patient = row.text("patient");
    bag.group = row.text("group");
    if (has_classes) bag.label = row.class_in("label", classes);
    if (!has_classes) bag.target = {row.number(survival ? "time" : "label")};
    if (survival) bag.target.push_back(row.number("event"));
    Prediction prediction =
        has_classes ? stored_class(row, classes) : Prediction{{row.number(survival ? "risk" : "predicted")}};
    if (has_classes) prediction.raw_logits = stored_ranks(row, classes, is_turned);
    prediction.fold = folds.emplace(row.text("fold"), int(folds.size())).first->second;

    if (run.bag_by_id.emplace(bag.id, bag).second) run.data.bags.push_back(bag);
    const bool is_new = run.predictions[row.text("repeat")].emplace(bag.id, prediction).second;
    require(is_new && have_one_label(bag, run.bag_by_id[bag.id]),
            "line {}: bag {} is there twice, or has two labels", row.line, in_quotes(bag.id));
  }
  require(!run.data.bags.empty(), "it has no labelled bag that was tested");
}

void read_stored_metrics(const std::filesystem::path& path, StoredRun& run) try {
  using Pointer = nlohmann::json::json_pointer;
  const auto metrics = nlohmann::json::parse(io::open_file(path));
  const std::string command = metrics.at("command"), key = command == "cv" ? "cv" : "test";
  require(app::is_one_of(command, "cv predict train"),
          "it is of {}; runs of cv, predict and train can be compared", in_quotes(command));
  require(metrics.contains(key),
          "this run tested no labelled bags: it needs labels or, for train, a test split");
  const auto has = [&](const char* entry) {
    return !metrics.value(Pointer(entry), nlohmann::json()).empty();
  };
  run.data.task = metrics.value(Pointer("/settings/task"), "classification");
  run.unit = metrics.value(Pointer("/" + key + "/interval/by"), "bag");
  run.allowed = metrics.value("allowed", run.allowed);
  for (const auto& [entry, finding] :
       {std::pair("seen_bags", "seen-bags"), {"bags_of_seen_patients", "seen-patients"}}) {
    if (std::ranges::count(run.allowed, finding) > 0 || std::ranges::count(run.allowed, "seen-by-init") > 0)
      continue;
    run.seen.merge(metrics.value(entry, std::set<std::string>()));
  }
  run.has_given_folds =
      metrics.value("ranks_within_folds", command == "cv" && has("/settings/splits_fingerprint"));
} catch (const nlohmann::json::exception&) {
  fail("it is damaged, or not milgrad's");
}

StoredRun read_stored_run(const std::filesystem::path& folder, const std::vector<std::string>& order) {
  const std::filesystem::path metrics = folder / "metrics.json", table = folder / "predictions.csv";
  StoredRun run{folder.string()};
  std::error_code unreadable;
  require(std::filesystem::exists(metrics, unreadable),
          "{} is not the folder of a finished run: it has no metrics.json", run.name);
  io::naming_file(metrics, [&] { read_stored_metrics(metrics, run); });
  io::naming_file(table, [&] { read_stored_predictions(app::TextTable::from_file(table), order, run); });
  return run;
}

void require_all_bags_in(const StoredRun& run, const StoredRun& other) {
  std::vector<std::string> lacking = app::mapped(run.data.bags, &Bag::id);
  std::erase_if(lacking, [&](const std::string& id) { return other.bag_by_id.contains(id); });
  require(lacking.empty(), "the runs are on other bags: {} tested {} that {} did not: {}", run.name,
          app::counted(lacking.size(), "bag"), other.name, in_quotes(lacking, 5));
}

void require_comparable(const StoredRun& a, const StoredRun& b) {
  require(a.data.task == b.data.task, "the runs have other tasks: {} is of {}, and {} of {}", a.name,
          a.data.task, b.name, b.data.task);
  require_all_bags_in(a, b);
  require_all_bags_in(b, a);
  require(a.data.classes == b.data.classes,
          "the runs have other labels: {} has the classes {}, and {} has {}", a.name,
          in_quotes(a.data.classes), b.name, in_quotes(b.data.classes));
  for (const auto& [id, bag] : a.bag_by_id) {
    require(have_one_label(bag, b.bag_by_id.at(id)),
            "the runs have other labels: that of bag {} differs between {} and {}", in_quotes(id), a.name,
            b.name);
  }
}

/// The groups are those of the run that has the fewest.
Dataset tested_bags(const std::vector<StoredRun>& runs) {
  std::vector<Dataset> groupings;
  for (const StoredRun& run : runs) {
    Dataset& data = groupings.emplace_back(runs[0].data);
    std::erase_if(data.bags, [&](const Bag& bag) {
      return std::ranges::any_of(runs, [&](const StoredRun& any) { return any.seen.contains(bag.id); });
    });
    require(!data.bags.empty(), "the runs' models have seen all of these bags in training");
    bool names_groups = false;
    for (Bag& bag : data.bags) {
      const Specimen& own = run.bag_by_id.at(bag.id);
      bag.group = own.group.empty() ? app::lower_case(own.patient) : own.group;
      names_groups = names_groups || !own.group.empty();
    }
    require(names_groups || app::is_one_of(run.unit, "bag patient"),
            "{} was grouped by {}, which its predictions.csv does not name: run its command again with {}",
            run.name, run.unit, app::OptionName{"resume"});
    const bool is_grouped = groups_of(data.bags).size() < data.bags.size();
    data.group_noun = names_groups ? run.unit : "patient";
    if (!is_grouped) data.group_noun = "bag";
  }
  return std::ranges::min(groupings, {}, [](const Dataset& data) { return groups_of(data.bags).size(); });
}

}  // namespace

Comparison compare_runs(const std::vector<std::filesystem::path>& folders, std::uint64_t seed) {
  require(folders.size() >= 2, "a comparison needs the folders of at least two runs, not {}", folders.size());
  std::vector<StoredRun> stored = {read_stored_run(folders[0], {})};
  for (std::size_t i = 1; i < folders.size(); ++i) {
    stored.push_back(read_stored_run(folders[i], stored[0].data.classes));
    require_comparable(stored[0], stored[i]);
  }

  Comparison result{tested_bags(stored)};
  const Dataset& data = result.data;
  const auto task = task_of(data);
  for (StoredRun& own : stored) {
    Comparison::Run& run = result.runs.emplace_back();
    run.folder = own.name;
    for (auto& repeat : own.predictions)
      run.predictions.push_back(
          app::mapped(data.bags, [&](const Bag& bag) { return repeat.second[bag.id]; }));
    if (own.has_given_folds) app::rank_within_folds(*task, data.bags, run.predictions);
    run.estimate = evaluate_with_intervals(*task, data.bags, run.predictions, seed);
    if (result.runs.size() > 1)
      run.difference =
          evaluate_difference(*task, data.bags, run.predictions, result.runs[0].predictions, seed);
    for (const std::string& name : own.allowed) {
      if (std::ranges::count(result.allowed, name) == 0) result.allowed.push_back(name);
    }
  }
  return result;
}

}  // namespace milgrad
