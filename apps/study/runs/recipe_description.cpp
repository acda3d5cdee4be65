#include <milgrad/apps/study/runs/recipe_description.hpp>

#include <milgrad/apps/study/fit_recipe.hpp>
#include <milgrad/apps/study/settings.hpp>

namespace milgrad::detail {

Json as_json(const Recipe& recipe) {
  Recipe resolved = with_candidates_resolved(recipe);
  const Architecture& network = resolved.architecture;
  Json settings = as_json(settings_of(resolved));
  settings["input"] = std::vector<Index>(network.input.begin(), network.input.end());
  settings["calibrate"] = recipe.calibrate || recipe.sensitivity > 0 || !recipe.candidates.empty();
  for (const auto& [name, value] : all_model_settings(network)) settings["model_settings"][name] = value;
  for (const Recipe& candidate : resolved.candidates) {
    Json differences = Json::object();
    const Json all = as_json(candidate);
    for (const auto& [name, value] : all.items()) {
      if (name != "recipe" && name != "calibrate" && value != settings.value(name, Json()))
        differences[name] = value;
    }
    settings["candidates"][candidate.name] = differences;
  }
  return settings;
}

RunDescription describe_run(const Recipe& recipe, const Bags& bags) {
  TrainOptions options = recipe.training;
  options.checkpoint.clear();  // a stored job cannot go on to more epochs, as a checkpoint can
  RunDescription run(options);
  run.settings.update(as_json(recipe));
  run.settings.erase("chunk_size");
  run.add_data(bags);
  run.add_data(options.validation_bags);
  const auto add_code = [&](const Recipe& own) {
    const UseGenerator same_for_each((Random()));
    run.add_new_code(*network_for(own), bags, own.training);
  };
  add_code(recipe);
  for (const Recipe& candidate : with_candidates_resolved(recipe).candidates) add_code(candidate);
  return run;
}

std::string id_of(const RunDescription& run) {
  std::string changed;
  const Json defaults = as_json(Recipe());
  for (const auto& [name, value] : run.settings.items()) {
    if (value != defaults.value(name, Json()))
      changed += name + value.dump(-1, ' ', true, Json::error_handler_t::replace);
  }
  return fmt::format("{:016x}", hash_bytes(changed));
}

std::string fingerprint_of(const std::vector<std::vector<Fold>>& splits) {
  std::uint64_t hash = 0;
  for (const std::vector<Fold>& folds : splits) {
    for (const Fold& fold : folds)
      hash = hash_bytes({reinterpret_cast<const char*>(fold.roles.data()), fold.roles.size()}, hash);
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace milgrad::detail
