// To and from checkpoints of the paper's PyTorch code.
#include <nlohmann/json.hpp>

#include <milgrad/apps/study/model_file.hpp>

namespace milgrad {
namespace {

/// (our name, PyTorch's) for each layer, the first layer first.
std::vector<std::pair<std::string, std::string>> layer_names(bool images, bool gated,
                                                             const std::string& gated_name) {
  std::vector<std::pair<std::string, std::string>> names;
  if (images)
    names = {{"encoder.0", "feature_extractor_part1.0"}, {"encoder.3", "feature_extractor_part1.3"}};
  names.emplace_back(images ? "encoder.7" : "encoder.1", "feature_extractor_part2.0");
  names.emplace_back("pooling.V", gated ? "attention_V.0" : "attention.0");
  if (gated) names.emplace_back("pooling.U", "attention_U.0");
  names.emplace_back("pooling.w", gated ? gated_name : "attention.2");
  names.emplace_back("head", "classifier.0");
  return names;
}

/// W (x - mean) / deviation + b = (W / deviation) x + (b - (W / deviation) mean)
void fold_into(Tensor& weight, Tensor& bias, const Normalization& scaling) {
  weight = weight / scaling.deviation;
  const Tensor shift = weight.to(DType::float64) * scaling.mean.to(DType::float64);
  bias = (bias.to(DType::float64) - sum(reshape(shift, {weight.size(0), -1}), 1)).to(DType::float32);
}

/// An image size that two blocks of convolutions turn into so many features: a square, if there is one.
Shape image_for(Index channels, Index features) {
  const Index cells = std::max<Index>(1, features / 50), side = std::lround(std::sqrt(cells));
  return side * side == cells ? Shape{channels, 4 * side + 12, 4 * side + 12}
                              : Shape{channels, 16, 4 * cells + 12};
}

}  // namespace

void export_pytorch(const std::filesystem::path& path, const Trained<MilModel>& model) {
  export_pytorch_as(path, model, "attention_weights");
}

void export_pytorch_as(const std::filesystem::path& path, const Trained<MilModel>& model,
                       const std::string& gated_name) {
  const Architecture& a = model.architecture;
  const bool images = a.input.rank() == 3;
  require(model.members.empty(), "an ensemble has no PyTorch form: that is one network");
  require(outcome_of(model.task) == Outcome::classes,
          "a model for {} has no PyTorch form: that has two classes", model.task);
  require(!images || a.encoder == "lenet", "the {} encoder has no PyTorch form", a.encoder);
  require(a.model == "attention" || a.model == "gated_attention",
          "a '{}' model has no PyTorch form: only the attention models do", a.model);
  require(a.views == 1, "a model that averages over views has no PyTorch form");
  require(a.squash == 0, "a model that squashes its features has no PyTorch form");
  require(a.classes == 2, "a model of {} classes has no PyTorch form: that has two", a.classes);
  require(a.branches == 1, "a model of {} branches has no PyTorch form: that has one", a.branches);
  require(!images || (plan_convolutions(a).blocks == 2 && plan_convolutions(a).padding == 0),
          "the encoder for images of {} has no PyTorch form: that has two convolutions, without padding",
          a.input);

  app::require_described(model.as<Model>());
  NamedTensors state = model.network->state(), renamed;
  const auto names = layer_names(images, a.model == "gated_attention", gated_name);
  const Calibration& calibration = model.network->calibration;
  state["head.weight"] = calibration.slope * state["head.weight"];
  state["head.bias"] = calibration.slope * state["head.bias"] +
                       (calibration.intercepts.empty() ? 0 : calibration.intercepts[0]);
  if (const auto& scaling = model.network->normalization)
    fold_into(state.at(names[0].first + ".weight"), state.at(names[0].first + ".bias"), *scaling);
  for (const auto& [ours, theirs] : names) {
    for (const char* part : {".weight", ".bias"}) renamed[theirs + part] = state.at(ours + part);
  }
  save_safetensors(path, {renamed,
                          {{"format", "pt"},
                           {"inputs", "raw"},
                           {"threshold", fmt::to_string(calibration.threshold)},
                           {"classes", nlohmann::json(model.classes).dump()},
                           {"features", nlohmann::json(model.feature_names).dump()}}});
}

Trained<Model> app::import_pytorch(const Safetensors& file) {
  const auto& [tensors, metadata] = file;
  const bool images = tensors.contains("feature_extractor_part1.0.weight"),
             gated = tensors.contains("attention_V.0.weight");
  NamedTensors unused = tensors, state;
  const std::string gated_name = tensors.contains("attention_w.weight") ? "attention_w" : "attention_weights";
  for (const auto& [ours, theirs] : layer_names(images, gated, gated_name)) {
    for (const char* part : {".weight", ".bias"}) {
      require(unused.erase(theirs + part) == 1,
              "neither a milgrad model nor a known PyTorch checkpoint: it has no '{}{}'", theirs, part);
      state[ours + part] = tensors.at(theirs + part);
    }
  }
  if (!unused.empty())
    fail("the PyTorch checkpoint has a layer that milgrad does not know: '{}'", unused.begin()->first);

  const Tensor& embedding = tensors.at("feature_extractor_part2.0.weight");
  Trained<Model> model;
  model.architecture = {.model = gated ? "gated_attention" : "attention",
                        .input = images ? image_for(state["encoder.0.weight"].size(1), embedding.size(1))
                                        : Shape{embedding.size(1)},
                        .embed = embedding.size(0),
                        .hidden = state["pooling.V.weight"].size(0),
                        .branches = state["pooling.w.weight"].size(0),
                        .conv_blocks = images ? 2 : 0};
  const UseGenerator untouched((Random()));  // the initial weights are overwritten
  model.network = build_model(model.architecture);
  model.network->load_state(state);

  const auto entry = [&](const char* key) { return nlohmann::json::parse(file.metadata.at(key)); };
  model.from_pytorch = true;
  model.takes_raw_inputs = metadata.contains("inputs");
  if (metadata.contains("threshold")) entry("threshold").get_to(model.network->calibration.threshold);
  if (!model.takes_raw_inputs || !metadata.contains("classes") || !metadata.contains("features"))
    return model;
  entry("classes").get_to(model.classes);
  entry("features").get_to(model.feature_names);
  require(model.classes.size() == 2, "an export has two classes");
  return model;
}

}  // namespace milgrad
