#include <milgrad/apps/cli/json.hpp>

namespace milgrad::app {

Json as_json(const Metrics& metrics) {
  Json scores = Json::object();
  for (const auto& [name, value] : metrics.scores) scores[name] = value;  // NaN is written as null
  return scores;
}

std::vector<std::vector<std::string>> as_rows(const Json& settings) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& item : settings.items())
    rows.push_back({item.key(), item.value().is_string()
                                    ? item.value().get<std::string>()
                                    : item.value().dump(-1, ' ', false, Json::error_handler_t::replace)});
  return rows;
}

}  // namespace milgrad::app
