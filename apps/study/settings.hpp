// A run's settings are resolved here, once: the named recipe, then the settings that were given, and then
// the candidates.
#pragma once

#include <sstream>
#include <variant>

#include <milgrad/apps/study/recipes.hpp>

namespace milgrad {

/// The recipe that the `milgrad` command would use, such as make_recipe(data, {{"recipe", "auto"}, {"epochs",
/// "50"}}). The names are those under "settings" in metrics.json, and "model.k" is the model's own setting k.
/// Training begins with the architecture and the weights of `start`, if there is one.
Recipe make_recipe(const Dataset& data, const Settings& given = {},
                   const std::optional<Trained<Model>>& start = {});

/// What the recipe that these settings name asks of the readers, where `given` leaves it open.
Imaging imaging_for_recipe(const Settings& settings, Imaging given = {});

namespace app {

constexpr Index usual_hidden_for_features = 64;
constexpr double validation_for_patience = 0.2;

/// A row in the table of settings. It points into the recipe that the table was made from.
struct Setting {
  std::string name;
  std::variant<bool*, int*, Index*, std::uint64_t*, double*, std::string*> value;
  /// Empty for a setting that is left to the recipes.
  std::string help = {};
  /// A number's range, or the words to choose from. Of two words for a bool, the second means true.
  double least = 0, most = 1e38;
  std::vector<std::string> choices = {};
};

std::vector<Index> class_sizes(const Dataset& data);
/// A row here is all that a setting needs to be set by name or by a flag, stored with a run, and compared
/// when that run goes on.
std::vector<Setting> settings_of(Recipe& recipe);
Settings as_text(Recipe recipe);
/// Decimal only. `name` is for the message.
template <class T = double>
T parse_in_range(const auto& name, const std::string& text, auto least, auto most) {
  T value = 0;
  const bool wraps = std::unsigned_integral<T> && text.find('-') != std::string::npos;
  std::istringstream in(text);
  in.imbue(std::locale::classic());
  const bool is_number = in >> value && in.eof();
  require(!wraps && is_number && value >= least && value <= most, "{} must be a {} from {} to {}, not '{}'",
          name, std::integral<T> ? "whole number" : "number", least, most, text);
  return value;
}
/// Refuses text that is not one of the setting's values.
void assign(const Setting& setting, const std::string& text);
/// Throws if a given setting, other than at its default, is one that this recipe never reads.
void refuse_idle(const Settings& given, const Recipe& recipe);
/// With each candidate as it will be trained.
Recipe with_candidates_resolved(Recipe recipe);

}  // namespace app
}  // namespace milgrad
