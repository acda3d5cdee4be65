#pragma once

#include <milgrad/apps/study/recipes.hpp>
#include <milgrad/nn/training/description.hpp>

namespace milgrad::detail {

/// The settings as metrics.json and run.json have them. Each candidate has only those in which it differs.
Json as_json(const Recipe& recipe);
/// All of the recipe and the bags that decides a result.
RunDescription describe_run(const Recipe& recipe, const Bags& bags);
/// It stays the same when a later release adds settings.
std::string id_of(const RunDescription& run);
/// Of the roles in each fold of each repeat.
std::string fingerprint_of(const std::vector<std::vector<Fold>>& splits);

}  // namespace milgrad::detail
