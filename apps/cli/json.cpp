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

Json as_json(const Recipe& recipe) {
  const Architecture& a = recipe.architecture;
  const TrainOptions& t = recipe.training;
  const Distortion& d = t.augmentation.distortion;
  Json settings = {
      {"recipe", recipe.name},
      {"model", a.model},
      {"input", std::vector<Index>(a.input.begin(), a.input.end())},
      {"embed", a.embed},
      {"hidden", a.hidden},
      {"branches", a.branches},
      {"dropout", a.dropout},
      {"input_dropout", a.input_dropout},
      {"epochs", t.epochs},
      {"optimizer", t.optimizer},
      {"lr", t.lr},
      {"weight_decay", t.weight_decay},
      {"momentum", t.momentum},
      {"batch_size", t.batch_size},
      {"class_weights", t.class_weights},
      {"label_smoothing", t.label_smoothing},
      {"validation", t.validation},
      {"patience", t.patience},
      {"cosine_schedule", t.cosine_schedule},
      {"averaging", t.averaging},
      {"distortion", {{"degrees", d.degrees}, {"scale", d.scale}, {"shear", d.shear}, {"shift", d.shift}}},
      {"redraw_negatives", t.augmentation.redraw_negatives},
      {"robust_scaling", t.robust_scaling},
      {"quartile_scaling", t.quartile_scaling},
      {"chunk_size", t.chunk},
      {"seed", t.seed},
      {"encoder", a.encoder},
      {"squash", a.squash},
      {"max_instances", t.max_instances},
      {"clip_norm", t.clip_norm},
      {"members", recipe.members},
      {"calibrate", recipe.calibrate || recipe.sensitivity > 0 || !recipe.candidates.empty()},
      {"wanted_sensitivity", recipe.sensitivity}};
  for (const Recipe& candidate : recipe.candidates) {  // only how each differs
    Json& own = settings["candidates"][candidate.name] = Json::object();
    const Json all = as_json(candidate);
    for (const auto& item : all.items()) {
      if (item.key() != "recipe" && item.key() != "calibrate" && item.value() != settings[item.key()])
        own[item.key()] = item.value();
    }
  }
  return settings;
}

}  // namespace milgrad::app
