// Results and settings as JSON.
#pragma once

#include <nlohmann/json.hpp>

#include <milgrad/apps/study/recipes.hpp>

namespace milgrad::app {

using Json = nlohmann::ordered_json;

inline Json as_json(std::optional<double> value) { return value ? Json(*value) : Json(); }
Json as_json(const Metrics& metrics);
Json as_json(const Recipe& recipe);
/// A name and a value for each entry.
std::vector<std::vector<std::string>> as_rows(const Json& settings);

/// Bytes that are not UTF-8 are replaced. All beyond ASCII is escaped, so it cannot steer a terminal.
inline std::string as_text(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace milgrad::app
