#include <milgrad/nn/training/model_file.hpp>

#include <nlohmann/json.hpp>

#include <milgrad/nn/training/format_version.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad {
namespace {

using nlohmann::json;

json to_json(const Architecture& a) {
  return {{"model", a.model},
          {"input", std::vector<Index>(a.input.begin(), a.input.end())},
          {"embed", a.embed},
          {"hidden", a.hidden},
          {"branches", a.branches},
          {"conv_blocks", a.input.rank() == 3 ? detail::plan_convolutions(a).blocks : 0},
          {"dropout", a.dropout},
          {"input_dropout", a.input_dropout}};
}

Architecture to_architecture(const json& stored, Index classes) {
  Shape input;
  for (const json& size : stored.at("input")) input.push_back(size);
  return {stored.at("model"),
          input,
          classes,
          stored.at("embed"),
          stored.at("hidden"),
          stored.at("branches"),
          stored.at("dropout"),
          stored.at("input_dropout"),
          stored.at("conv_blocks")};
}

TrainedModel read_described(Safetensors file) {
  detail::require_stamp(file, "model");
  TrainedModel model;
  json::parse(file.metadata["classes"]).get_to(model.classes);
  json::parse(file.metadata["features"]).get_to(model.feature_names);
  model.architecture = to_architecture(json::parse(file.metadata["architecture"]), std::ssize(model.classes));
  model.network = make_model(model.architecture);
  model.network->load_state(file.tensors);
  const json normalization = json::parse(file.metadata["normalization"]);
  if (normalization.is_null()) return model;
  const Index features = model.architecture.input[0];
  const Shape shape = model.architecture.input.rank() == 1 ? Shape{features} : Shape{features, 1, 1};
  model.network->normalization = {Tensor::from(shape, normalization.at("mean")),
                                  Tensor::from(shape, normalization.at("deviation"))};
  return model;
}

}  // namespace

void TrainedModel::require_input(const Shape& instance) const {
  const Shape& own = architecture.input;
  bool fits = instance == own;
  if (!fits && instance.rank() == 3 && own.rank() == 3 && instance[0] == own[0]) {
    // Any image will do that pools down to the same maps: 30x30 as well as 28x28.
    Architecture other = architecture;
    other.input = instance;
    const detail::ConvPlan needed = detail::plan_convolutions(architecture);
    other.conv_blocks = needed.blocks;
    const detail::ConvPlan given = detail::plan_convolutions(other);
    fits = given.padding == needed.padding &&
           (from_pytorch ? given.output.count() == needed.output.count() : given.output == needed.output);
  }
  const auto describe = [](const Shape& shape) {
    return shape.rank() == 3 ? fmt::format("images of {} (channels, height, width)", shape)
                             : fmt::format("{} features", shape.count());
  };
  require(fits, "the model takes {}, but the data has {}", describe(own), describe(instance));
}

void save_model(const std::filesystem::path& path, const TrainedModel& model) {
  require(std::ssize(model.classes) == model.network->classes(), "save_model: {} class names for {} classes",
          model.classes.size(), model.network->classes());
  Safetensors file{model.network->state(), detail::stamp("model")};
  file.metadata["architecture"] = to_json(model.architecture).dump();
  file.metadata["classes"] = json(model.classes).dump();
  file.metadata["features"] = json(model.feature_names).dump();
  json normalization;
  if (const auto& scaling = model.network->normalization) {
    const auto each = [&](const Tensor& x) {
      return broadcast_to(reshape(x, {-1}), {model.architecture.input[0]}).to_vector();
    };
    normalization = {{"mean", each(scaling->mean)}, {"deviation", each(scaling->deviation)}};
  }
  file.metadata["normalization"] = normalization.dump();
  save_safetensors(path, file);
}

TrainedModel load_model(const std::filesystem::path& path) {
  require(!std::filesystem::is_directory(path),
          "{} is a folder; a run's model is the model.safetensors in it", path.string());
  const Safetensors file = load_safetensors(path);
  const detail::UseGenerator untouched((Random()));  // the initial weights are overwritten
  return detail::naming_file(path, [&] {
    for (const auto& [name, tensor] : file.tensors) {
      require(name == "history" || all_finite(tensor), "'{}' holds a NaN or an infinity", name);
    }
    try {
      const bool described = file.metadata.contains("format_version");
      TrainedModel model = described ? read_described(file) : detail::import_pytorch(file.tensors);
      model.from_pytorch = !described;
      model.takes_raw_inputs = described || file.metadata.contains("inputs");
      if (!described && model.takes_raw_inputs && file.metadata.contains("classes") &&
          file.metadata.contains("features")) {
        model.classes = json::parse(file.metadata.at("classes")).get<std::vector<std::string>>();
        model.feature_names = json::parse(file.metadata.at("features")).get<std::vector<std::string>>();
        require(model.classes.size() == 2, "an export has two classes");
      }
      model.network->eval();
      return model;
    } catch (const json::exception& error) {
      fail("the model's description is not valid: {}", error.what());
    }
  });
}

}  // namespace milgrad
