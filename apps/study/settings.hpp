// A run's settings are resolved here, once: the named recipe, then the settings that were given, and then
// the candidates.
#pragma once

#include <milgrad/apps/study/recipes.hpp>

namespace milgrad {

/// The recipe that the `milgrad` command would use, such as make_recipe(data, {{"recipe", "auto"}, {"epochs",
/// "50"}}). The names are those under "settings" in metrics.json, and "model.k" is the model's own setting k.
/// Training begins with the architecture and the weights of `start`, if there is one.
Recipe make_recipe(const Dataset& data, const Settings& given = {},
                   const std::optional<Trained<Model>>& start = {});

namespace detail {

std::vector<Index> class_sizes(const Dataset& data);
/// The whole table: the recipe's own settings, the architecture's and the training's.
std::vector<Setting> settings_of(Recipe& recipe);
Settings as_text(Recipe recipe);
/// Decimal only. `name` is for the message.
template <class T = double>
T parse_in_range(const auto& name, const std::string& text, auto least, auto most) {
  T value = 0;
  const bool wraps = std::unsigned_integral<T> && text.find('-') != std::string::npos;
  require(!wraps && read_number(text, value) && value >= least && value <= most,
          "{} must be a {} from {} to {}, not '{}'", name, std::integral<T> ? "whole number" : "number",
          least, most, text);
  return value;
}
/// Refuses text that is not one of the setting's values.
void assign(const Setting& setting, const std::string& text);
/// With each candidate as it will be trained.
Recipe with_candidates_resolved(Recipe recipe);

}  // namespace detail
}  // namespace milgrad
