#pragma once

#include <milgrad/nn/evaluation/cross_validation.hpp>

namespace milgrad::app {

/// Users' text as one cell, which no spreadsheet runs as a formula.
std::string csv_cell(std::string text);

void write_predictions(const std::filesystem::path& path, const Dataset& data,
                       const std::vector<Prediction>& predictions);
void write_predictions(const std::filesystem::path& path, const Dataset& data, const CvResult& result);
void write_attention(const std::filesystem::path& path, const Bags& bags,
                     const std::vector<Prediction>& predictions, bool with_file_names);
void write_history(const std::filesystem::path& path, const History& history);

}  // namespace milgrad::app
