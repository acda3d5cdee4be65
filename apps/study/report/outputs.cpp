#include <milgrad/apps/study/report/outputs.hpp>

#include <milgrad/apps/study/report/csv_files.hpp>
#include <milgrad/apps/study/report/heatmaps.hpp>
#include <milgrad/apps/study/report/metrics.hpp>

namespace milgrad {
namespace {

void write_tables(const std::filesystem::path& folder, const Results& results, const Dataset& data,
                  bool is_demo) {
  const CvResult& tested = results.tested;
  write_attention(folder / "attention.csv", data, results.predictions, !is_demo);
  if (results.goal == Plan::Goal::cv) {
    write_predictions(folder / "predictions.csv", data, tested);
    write_history(folder / "history.csv", tested);
  } else {
    const auto split =
        results.has_given_split && !is_demo ? std::optional(tested.parts[0].fold) : std::nullopt;
    write_predictions(folder / "predictions.csv", data, results.predictions, split, results.familiarity);
  }
  if (results.goal == Plan::Goal::train) write_history(folder / "history.csv", results.history);
  if (results.goal != Plan::Goal::predict && !is_demo)
    write_splits(folder / "splits.csv", data.bags, tested.splits());
}

/// Each fold's model has a space of its own, so a cross-validation's file names the fold.
void write_embeddings_of(const std::filesystem::path& file, const Dataset& data, Results& results) {
  if (std::ranges::none_of(results.predictions,
                           [](const Prediction& one) { return one.embedding.defined(); })) {
    results.audit.add("no-output",
                      "There is no embeddings.csv: the model does not pool a bag into a vector.");
    return;
  }
  std::vector<std::string> folds(results.goal == Plan::Goal::cv ? data.bags.size() : 0);
  for (const CvResult::Part& part : results.tested.parts) {
    const std::string repeat = part.repeat == 0 ? "" : fmt::format(" of repeat {}", part.repeat + 1);
    for (std::size_t i = 0; i < folds.size(); ++i) {
      if (folds[i].empty() && part.fold.roles[i] == Role::test) folds[i] = part.fold.name + repeat;
    }
  }
  write_embeddings(file, data.bags, results.predictions, folds);
}

void write_index_of_heatmaps(const std::filesystem::path& maps, const std::filesystem::path& page) {
  std::set<std::filesystem::path> pictures;
  for (const auto& entry : std::filesystem::directory_iterator(maps)) {
    if (entry.path().extension() == ".png") pictures.insert(entry.path().filename());
  }
  std::string html;
  for (const std::filesystem::path& picture : pictures) {
    std::string address = "heatmaps/";
    for (const unsigned char byte : picture.string()) address += fmt::format("%{:02X}", byte);
    html += fmt::format(
        R"(<figure class="map"><a href="{0}"><img loading="lazy" alt="" src="{0}"></a><small>{1}</small></figure>)",
        address, app::html_text(picture.stem().string()));
  }
  Report index("All the heat maps",
               "Each is a PNG file in the folder heatmaps. Its colours are those of the report.");
  index.section("Slides", html);
  index.write(page);
}

}  // namespace

Shown write_results(Store& store, Results results, const Dataset& data, const Presentation& presentation,
                    const std::function<void(Report&)>& add) {
  if (!results.is_whole) return app::finish_shard(store);
  bool has_heatmaps = false;
  store.write([&](const std::filesystem::path& folder) {
    write_tables(folder, results, data, !presentation.target.empty());
    if (presentation.embeddings) write_embeddings_of(folder / "embeddings.csv", data, results);
    if (!presentation.heatmaps) return;
    for (const std::string& text : write_heatmaps(folder / "heatmaps", data, results.predictions))
      results.audit.add("no-output", text);
    has_heatmaps = std::filesystem::exists(folder / "heatmaps");
    if (has_heatmaps) write_index_of_heatmaps(folder / "heatmaps", folder / "heatmaps.html");
  });
  Report report = report_of(results, data, presentation);
  if (has_heatmaps) report.link("All the heat maps.", "heatmaps.html");
  if (add) add(report);

  app::Json metrics = app::metrics_of(results, data);
  if (!presentation.source.empty()) metrics["data"] = presentation.source;
  Report::Rows facts = presentation.facts;
  for (const Schema::Column& column : data.schema.columns)
    facts.push_back({column.role + " column", column.name});
  Shown shown = app::finish(store, metrics, report.text(), &report, facts);
  shown.warnings = results.audit.texts(Finding::noted);
  return shown;
}

}  // namespace milgrad
