#include <milgrad/apps/study/model_file.hpp>

#include <nlohmann/json.hpp>
#include <set>

#include <milgrad/nn/mil/ensemble.hpp>
#include <milgrad/nn/training/probes.hpp>
#include <milgrad/nn/training/stored_file.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Imaging, resize, window_centre, window_width)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Provenance, bags, patients, low, high, centre, quietest, loudest, farthest)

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
          {"input_dropout", a.input_dropout},
          {"encoder", a.encoder},
          {"squash", a.squash}};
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
          stored.at("conv_blocks"),
          stored.value("encoder", "lenet"),
          stored.value("squash", 0.0)};
}

std::shared_ptr<Model> build_described(const Trained<Model>& model) {
  const detail::UseGenerator untouched((Random()));  // the initial weights are overwritten
  if (model.members.empty()) return build_model(model.architecture);
  std::vector<std::shared_ptr<Model>> members(model.members.size());
  std::transform(model.members.begin(), model.members.end(), members.begin(), build_model);
  return std::make_shared<Ensemble>(members);
}

/// Format version 1 has it in the metadata.
void add_first_normalization(Safetensors& file, const Shape& input) {
  const json stored = json::parse(file.metadata["normalization"]);
  if (stored.is_null()) return;
  const Shape shape = input.rank() == 1 ? Shape{input[0]} : Shape{input[0], 1, 1};
  file.tensors["normalization.mean"] = Tensor::from(shape, stored.at("mean"));
  file.tensors["normalization.deviation"] = Tensor::from(shape, stored.at("deviation"));
}

Trained<Model> read_described(Safetensors file) {
  detail::require_stamp(file, "model");
  const auto entry = [&](const std::string& key) { return json::parse(file.metadata[key]); };
  Trained<Model> model;
  entry("classes").get_to(model.classes);
  entry("features").get_to(model.feature_names);
  const Index classes = std::max<Index>(2, std::ssize(model.classes));
  model.architecture = to_architecture(entry("architecture"), classes);
  if (file.metadata["format_version"] == "1") {
    add_first_normalization(file, model.architecture.input);
  } else {
    model.task = file.metadata["task"];
    entry("imaging").get_to(model.imaging);
    entry("provenance").get_to(model.provenance);
    for (const json& member : entry("members")) model.members.push_back(to_architecture(member, classes));
  }
  model.network = build_described(model);
  model.network->load_state(file.tensors);
  return model;
}

Trained<Model> read_pytorch(const Safetensors& file) {
  const detail::UseGenerator untouched((Random()));
  Trained<Model> model = detail::import_pytorch(file.tensors).as<Model>();
  model.from_pytorch = true;
  model.takes_raw_inputs = file.metadata.contains("inputs");
  if (model.takes_raw_inputs && file.metadata.contains("classes") && file.metadata.contains("features")) {
    model.classes = json::parse(file.metadata.at("classes")).get<std::vector<std::string>>();
    model.feature_names = json::parse(file.metadata.at("features")).get<std::vector<std::string>>();
    require(model.classes.size() == 2, "an export has two classes");
  }
  return model;
}

/// In eval mode, on a made-up bag. Nothing, for a model that takes only bags of some other size.
std::vector<double> behaviour_of(Model& model, const Bag& bag) {
  const NoGrad no_grad;
  const bool was_training = model.is_training();
  model.eval();
  std::vector<double> numbers;
  try {
    numbers = detail::digest(model(bag.instances()));
  } catch (const Error&) {
    numbers.clear();
  }
  if (was_training) model.train();
  std::erase_if(numbers, [](double number) { return !std::isfinite(number); });
  return numbers;
}

}  // namespace

std::string detail::to_text(const Architecture& architecture) { return to_json(architecture).dump(); }

/// A part of a type of its own could differ on bags that the trial does not reach, so it is refused unseen.
void detail::require_described(const Trained<Model>& model) {
  const auto refuse = [&](const std::string& reason) {
    fail(
        "the network is not the '{}' that its architecture describes, so the file would hold another: {}. "
        "Register a model of your own with register_model",
        model.architecture.model, reason);
  };
  const std::shared_ptr<Model> described = build_described(model);
  std::set<std::string> types = {"Sequential", "Dropout", ModuleInternals::type_name(*model.network)};
  for (const auto& part : described->named_modules()) types.insert(ModuleInternals::type_name(*part.second));
  for (const auto& part : model.network->named_modules()) {
    if (!types.contains(ModuleInternals::type_name(*part.second)))
      refuse("it has a " + ModuleInternals::type_name(*part.second));
  }
  const std::vector<Variable> parameters = model.network->parameters();
  if (!parameters.empty()) described->to(parameters[0].value().dtype());
  try {
    described->load_state(model.network->state());
  } catch (const Error& error) {
    refuse(error.what());
  }
  const Shape& input = model.architecture.input;
  const Bag bag = made_up_bag(*model.network, input, std::clamp<Index>((1 << 16) / input.count(), 2, 24));
  if (!are_close(behaviour_of(*model.network, bag), behaviour_of(*described, bag), 1e-5))
    refuse("it gives other outputs");
}

void detail::require_input(const Architecture& architecture, bool from_pytorch, const Shape& instance) {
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

void save_trained(const std::filesystem::path& path, const Trained<Model>& model) {
  require(model.task != "classification" || std::ssize(model.classes) == model.architecture.classes,
          "save_model: {} class names for {} classes", model.classes.size(), model.architecture.classes);
  detail::require_described(model);
  json members = json::array();
  for (const Architecture& member : model.members) members.push_back(to_json(member));
  detail::save_stamped(path, "model",
                       {model.network->state(),
                        {{"architecture", detail::to_text(model.architecture)},
                         {"members", members.dump()},
                         {"task", model.task},
                         {"classes", json(model.classes).dump()},
                         {"features", json(model.feature_names).dump()},
                         {"imaging", json(model.imaging).dump()},
                         {"provenance", json(model.provenance).dump()}}});
}

Trained<Model> load_trained(const std::filesystem::path& path) {
  require(!std::filesystem::is_directory(path),
          "{} is a folder; a run's model is the model.safetensors in it", path.string());
  const Safetensors file = load_safetensors(path);
  return detail::naming_file(path, [&] {
    try {
      const bool is_ours = file.metadata.contains("format_version") || file.metadata.contains("milgrad");
      Trained<Model> model = is_ours ? read_described(file) : read_pytorch(file);
      for (const auto& [name, tensor] : file.tensors)
        require(all_finite(tensor), "'{}' holds a NaN or an infinity", name);
      model.network->eval();
      return model;
    } catch (const json::exception& error) {
      fail("the model's description is not valid: {}", error.what());
    }
  });
}

void save_model(const std::filesystem::path& path, const TrainedModel& model) {
  Trained<Model> any = model.as<Model>();
  any.architecture.classes = model.network->classes();
  save_trained(path, any);
}

TrainedModel load_model(const std::filesystem::path& path) {
  TrainedModel model = load_trained(path).as<MilModel>();
  require(model.network != nullptr, "{}: its network is no MilModel: call load_trained", path.string());
  return model;
}

}  // namespace milgrad
