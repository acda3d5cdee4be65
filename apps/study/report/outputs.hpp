// What is made from a run's results: its files, its page, and the text for a terminal.
#pragma once

#include <milgrad/apps/study/report/report.hpp>
#include <milgrad/apps/study/results.hpp>

namespace milgrad {

struct Presentation {
  /// Where the data is from, for the title.
  std::string source = {};
  /// These files are written only on request.
  bool heatmaps = false, embeddings = false;
  /// In place of the usual ones.
  std::string title = {}, lead = {};
  /// If set, the instances' names are their true labels, and this one is marked.
  std::string target = {};
  /// Rows of a name and a value, for the page's settings.
  Report::Rows facts = {};
};

/// For a terminal: metrics.json, or the same in words; and the findings that they list as warnings.
struct Shown {
  std::string json, text;
  std::vector<std::string> warnings = {};
};

/// The page, with the terminal's text.
Report report_of(const Results& results, const Dataset& data, const Presentation& presentation = {});

/// Writes the CSV files, the page, and last metrics.json, which marks the run as finished. `add` may put more
/// on the page.
Shown write_results(Store& store, Results results, const Dataset& data, const Presentation& presentation = {},
                    const std::function<void(Report&)>& add = nullptr);

namespace app {

/// "24 bags, 93 instances of 4 features; ..."
std::string describe(const Dataset& data);
/// "0.812 to 0.954", or nothing if it is undefined.
std::string interval_of(const Estimate& estimate, const std::string& key,
                        std::string (*show)(std::optional<double>) = rounded);
/// "+0.012"
std::string with_sign(std::optional<double> value);
/// For beside a headline: the findings that were overridden. Empty if there are none.
std::string allowed_in_words(const std::vector<std::string>& names);

}  // namespace app
}  // namespace milgrad
