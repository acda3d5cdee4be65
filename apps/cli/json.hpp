// Results as JSON.
#pragma once

#include <milgrad/apps/study/runs/recipe_description.hpp>

namespace milgrad::app {

using detail::Json;

inline Json as_json(std::optional<double> value) { return value ? Json(*value) : Json(); }
Json as_json(const Metrics& metrics);
/// A name and a value for each entry.
std::vector<std::vector<std::string>> as_rows(const Json& settings);

/// Bytes that are not UTF-8 are replaced. All beyond ASCII is escaped, so it cannot steer a terminal.
inline std::string as_text(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace milgrad::app
