#pragma once

#include <filesystem>

#include <milgrad/datasets/readers/cohort/dataset.hpp>
#include <milgrad/nn/tasks/prediction.hpp>

namespace milgrad {

/// BAG.png and BAG.geojson, which QuPath opens over the slide, for each tested bag with coordinates; for a
/// bag that was joined from several, a pair for each of those. All have one colour scale. What a file's name
/// cannot hold is written as %2F and the like. Coordinates in micrometres get no GeoJSON. Returns warnings,
/// in plain words.
std::vector<std::string> write_heatmaps(const std::filesystem::path& folder, const Dataset& data,
                                        const std::vector<Prediction>& predictions);

}  // namespace milgrad
