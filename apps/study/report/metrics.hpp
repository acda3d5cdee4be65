// metrics.json
#pragma once

#include <milgrad/apps/study/report/outputs.hpp>
#include <milgrad/apps/study/runs/identity.hpp>

namespace milgrad::app {

inline Json as_json(std::optional<double> value) { return value ? Json(*value) : Json(); }
/// NaN is written as null.
inline Json as_json(const Metrics& all) { return Json::object_t(all.scores.begin(), all.scores.end()); }
/// Adds to `entry` the scores, and their "interval", which resampled each `unit`.
Json with_interval(const Estimate& estimate, const std::string& unit, Json entry = {});
/// "allowed", "findings" and "warnings"
Json as_json(const Audit& audit);

Json metrics_of(const Results& results, const Dataset& data);

/// Writes any page, and then the metrics with the store's settings.
Shown finish(Store& store, Json metrics, const std::string& text, const Report* report = nullptr,
             Report::Rows facts = {});
/// Says that this shard is done, and how to join the shards.
Shown finish_shard(const Store& store);

}  // namespace milgrad::app
