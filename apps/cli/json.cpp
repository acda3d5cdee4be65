#include <milgrad/apps/cli/json.hpp>

namespace milgrad::app {

Json as_json(const Metrics& m) {
  return {{"auc", as_json(m.auc)},
          {"accuracy", m.accuracy},
          {"balanced_accuracy", m.balanced_accuracy},
          {"loss", m.loss}};
}

Json as_json(const Recipe& recipe) {
  const Architecture& a = recipe.architecture;
  const TrainOptions& t = recipe.training;
  const Distortion& d = t.augmentation.distortion;
  return {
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
      {"chunk_size", t.chunk},
      {"seed", t.seed}};
}

}  // namespace milgrad::app
