#include <milgrad/apps/study/report/stored_run.hpp>

#include <cmath>
#include <nlohmann/json.hpp>

#include <milgrad/apps/study/report/csv_files.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>
#include <milgrad/datasets/words.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {
namespace {

/// predictions.csv, by the names of its columns.
class StoredTable {
 public:
  explicit StoredTable(const std::filesystem::path& path) : table_(detail::TextTable::from_file(path)) {
    require(table_.rows() > 0, "it is empty");
    for (Index c = 0; c < table_.width(0); ++c) {
      const std::string name(table_.cell(0, c));
      columns_[name] = c;
      if (name.starts_with("p_")) classes.push_back(name.substr(2));
    }
  }

  Index rows() const { return table_.rows(); }
  Index line(Index row) const { return table_.line(row); }
  std::string text(Index row, const std::string& column) const {
    require(columns_.contains(column), "it has no column {}", detail::in_quotes(column));
    return without_guard(table_.cell(row, columns_.at(column)));
  }
  std::string text_or(Index row, const std::string& column, const std::string& otherwise) const {
    return columns_.contains(column) ? text(row, column) : otherwise;
  }
  double number(Index row, const std::string& column) const {
    const std::string cell = text(row, column);
    const std::optional<double> value = detail::parse_plain(cell);
    require(value && std::isfinite(*value), "line {}, column {}: {} is not a number", line(row),
            detail::in_quotes(column), detail::in_quotes(cell));
    return *value;
  }

  std::vector<std::string> classes;

 private:
  detail::TextTable table_;
  std::map<std::string, Index> columns_;
};

/// Runs differ in their thresholds, so each row gets one that gives the class that it has.
Prediction stored_class(const StoredTable& table, Index row, const std::vector<std::string>& classes) {
  for (const char* column : {"label", "predicted"}) {
    require(std::count(classes.begin(), classes.end(), table.text(row, column)) == 1,
            "line {}: {} is not one of the classes", table.line(row),
            detail::in_quotes(table.text(row, column)));
  }
  std::vector<double> logs;
  for (const std::string& name : classes) {
    const double probability = table.number(row, "p_" + name);
    require(probability >= 0 && probability <= 1, "line {}: {} is not a probability", table.line(row),
            probability);
    logs.push_back(std::log(std::max(probability, std::numeric_limits<double>::min())));
  }
  if (classes.size() > 2) return {logs};
  return {.logits = {logs[1] - logs[0]},
          .threshold = table.text(row, "predicted") == classes[1] ? -INFINITY : INFINITY};
}

void read_stored_rows(const StoredTable& table, StoredRun& run) {
  const bool survival = outcome_of(run.task) == Outcome::time_and_event,
             has_classes = outcome_of(run.task) == Outcome::classes;
  require(!has_classes || run.classes.size() >= 2, "it has no columns of probabilities");
  std::map<std::string, int> folds;
  for (Index row = 1; row < table.rows(); ++row) {
    if (table.text_or(row, "split", "test") != "test" || table.text(row, survival ? "time" : "label").empty())
      continue;
    StoredRun::Row own{.patient = table.text_or(row, "patient", "")};
    if (has_classes) {
      own.label = table.text(row, "label");
    } else {
      own.target = {table.number(row, survival ? "time" : "label")};
    }
    if (survival) own.target.push_back(table.number(row, "event"));
    Prediction prediction = has_classes ? stored_class(table, row, run.classes)
                                        : Prediction{{table.number(row, survival ? "risk" : "predicted")}};
    prediction.fold = folds.emplace(table.text_or(row, "fold", ""), int(folds.size())).first->second;

    const std::string id = table.text(row, "bag");
    if (!run.rows.contains(id)) run.ids.push_back(id);
    StoredRun::Row& known = run.rows.emplace(id, own).first->second;
    const std::string repeat = table.text_or(row, "repeat", "1");
    require(known.label == own.label && known.target == own.target && !known.by_repeat.contains(repeat),
            "line {}: bag {} is there twice, or has two labels", table.line(row), detail::in_quotes(id));
    known.by_repeat[repeat] = prediction;
  }
}

StoredRun read_stored_metrics(const std::filesystem::path& path) {
  using Pointer = nlohmann::json::json_pointer;
  try {
    const auto metrics = nlohmann::json::parse(detail::open_file(path));
    const std::string command = metrics.at("command"), key = command == "cv" ? "cv" : "test";
    require(detail::is_one_of(command, "cv predict train"),
            "it is of {}; runs of cv, predict and train can be compared", detail::in_quotes(command));
    require(metrics.contains(key),
            "this run tested no labelled bags: it needs labels or, for train, a test split");
    const auto lists_any = [&](const char* name) { return metrics.contains(name) && !metrics[name].empty(); };
    return {.task = metrics.value(Pointer("/settings/task"), "classification"),
            .unit = metrics.value(Pointer("/" + key + "/interval/by"), "bag"),
            .has_seen_bags = lists_any("seen_bags") || lists_any("bags_of_seen_patients"),
            .has_given_folds = metrics.value(
                "ranks_within_folds",
                command == "cv" &&
                    !metrics.value(Pointer("/settings/splits_fingerprint"), nlohmann::json()).is_null())};
  } catch (const nlohmann::json::exception&) {
    fail("it is damaged, or not milgrad's");
  }
}

}  // namespace

StoredRun read_stored_run(const std::filesystem::path& folder, const std::vector<std::string>& order) {
  const std::filesystem::path metrics = folder / "metrics.json", predictions = folder / "predictions.csv";
  std::error_code unreadable;
  require(std::filesystem::exists(metrics, unreadable),
          "{} is not the folder of a finished run: it has no metrics.json", folder.string());
  StoredRun run = detail::naming_file(metrics, [&] { return read_stored_metrics(metrics); });
  detail::naming_file(predictions, [&] {
    const StoredTable table(predictions);
    const bool same =
        std::is_permutation(order.begin(), order.end(), table.classes.begin(), table.classes.end());
    run.classes = same ? order : table.classes;
    read_stored_rows(table, run);
    require(!run.rows.empty(), "it has no labelled bag that was tested");
  });
  return run;
}

}  // namespace milgrad::app
