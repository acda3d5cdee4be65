// The CSV files of a run. A cell that a spreadsheet would run as a formula gets a ' in front.
#pragma once

#include <milgrad/apps/study/cross_validation.hpp>

namespace milgrad {

/// The bag and the task's columns; then any role in `fold`, patient, spread between members, logits, group,
/// and how the bag is unusual.
void write_predictions(const std::filesystem::path& path, const Dataset& data,
                       const std::vector<Prediction>& predictions,
                       const std::optional<Fold>& fold = std::nullopt,
                       const std::vector<Familiarity>& familiarity = {});
/// A row for each repeat and tested bag.
void write_predictions(const std::filesystem::path& path, const Dataset& data, const CvResult& result);
/// A row for each instance. For bags that were joined from several, the last columns are the slide and the
/// tile in it.
void write_attention(const std::filesystem::path& path, const Dataset& data,
                     const std::vector<Prediction>& predictions, bool with_file_names = true);
/// `bag,e1,e2,...`, for each bag whose prediction has an embedding; and then any `folds`.
void write_embeddings(const std::filesystem::path& path, const Bags& bags,
                      const std::vector<Prediction>& predictions, const std::vector<std::string>& folds = {});
void write_history(const std::filesystem::path& path, const History& history);
void write_history(const std::filesystem::path& path, const CvResult& result);

namespace app {
/// Users' text as one cell, which no spreadsheet runs as a formula.
std::string csv_cell(std::string text);
/// The text of a cell that `csv_cell` may have put a ' in front of.
std::string without_guard(std::string_view cell);
}  // namespace app

}  // namespace milgrad
