#include <milgrad/apps/study/model_file.hpp>

#include <set>

#include <milgrad/apps/study/calibration.hpp>
#include <milgrad/apps/study/kernel_model.hpp>
#include <milgrad/apps/study/runs/migrations.hpp>
#include <milgrad/apps/study/runs/stored_file.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad {

inline void to_json(nlohmann::json& to, const Shape& shape) { to = std::vector(shape.begin(), shape.end()); }
inline void from_json(const nlohmann::json& from, Shape& shape) { shape = from.get<std::vector<Index>>(); }
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Architecture, model, input, classes, embed, hidden, branches, dropout,
                                   input_dropout, conv_blocks, encoder, squash, settings, views)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Origin, run, fold, folds, is_finished, awaits_calibration)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EncoderId, name, revision, checksum)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schema::Column, role, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schema, columns, level, group_pattern, merged_classes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Provenance, bags, patients, low, high, centre, least_rms, greatest_rms,
                                   farthest)
inline void to_json(nlohmann::json& to, Imaging imaging) {
  imaging.fields([&](const char* name, const auto& value) { to[name] = value; });
}
inline void from_json(const nlohmann::json& from, Imaging& imaging) {
  imaging.fields([&](const char* name, auto& value) { from.at(name).get_to(value); });
}

namespace {

using nlohmann::json;

bool has_blocks(const Architecture& a) { return a.encoder.starts_with("lenet") || a.encoder == "resnet"; }

/// With its defaults filled in, so that the file does not depend on them.
Architecture resolved(Architecture a) {
  a.conv_blocks = a.input.rank() == 3 && has_blocks(a) ? plan_convolutions(a).blocks : 0;
  a.settings = all_model_settings(a);
  return a;
}

Architecture read_architecture(const json& stored, const Trained<Model>& model) {
  // An older file may lack these.
  json fields = {{"encoder", "lenet"}, {"squash", 0}, {"settings", Settings()}, {"views", 1}};
  fields["classes"] = std::max<Index>(2, std::ssize(model.classes));
  fields.update(stored);
  Architecture architecture = fields;
  architecture.has_classes = outcome_of(model.task) == Outcome::classes;
  return architecture;
}

std::shared_ptr<Model> build_described(const Trained<Model>& model) {
  const UseGenerator untouched((Random()));  // the initial weights are overwritten
  if (std::ranges::count(model.members, app::kernel_model, &Architecture::model) > 0)
    app::register_kernel_model();
  if (model.members.empty()) return build_model(model.architecture);
  std::vector<std::shared_ptr<Model>> members(model.members.size());
  std::transform(model.members.begin(), model.members.end(), members.begin(), build_model);
  return std::make_shared<Ensemble>(members);
}

Trained<Model> read_described(Safetensors file) {
  app::require_stamp(file, "model");
  app::upgrade_model_file(file);
  const auto entry = [&](const std::string& key) { return json::parse(file.metadata[key]); };
  const auto update = [&](const std::string& key, auto& value) {  // an older file may lack some fields
    json fields = value;
    fields.update(entry(key));
    fields.get_to(value);
  };
  Trained<Model> model;
  entry("classes").get_to(model.classes);
  entry("features").get_to(model.feature_names);
  model.task = file.metadata["task"];
  model.architecture = read_architecture(entry("architecture"), model);
  update("imaging", model.imaging);
  update("provenance", model.provenance);
  update("origin", model.origin);
  update("schema", model.schema);
  update("encoder", model.encoder);
  for (const json& member : entry("members")) model.members.push_back(read_architecture(member, model));
  model.network = build_described(model);
  model.network->load_state(file.tensors);
  return model;
}

/// A bag of `size` made-up instances like those that the model was scaled for, some close and some far.
Bag made_up_bag(const Model& model, const Shape& instance, Index size) {
  const UseGenerator own_numbers((Random(size)));
  const Shape shape = instance.inserting(0, size);
  Shape column = {size};
  while (column.rank() < shape.rank()) column.push_back(1);
  Tensor x = uniform(shape, -2, 2) * uniform(column, 0.3, 3) + uniform(instance, -1, 1);
  if (const auto& scaling = model.normalization)
    x = x * scaling->deviation.to(x.dtype()) + scaling->mean.to(x.dtype());
  const std::vector<Variable> parameters = model.parameters();
  return {"made up", parameters.empty() ? x : x.to(parameters[0].value().dtype()), Bag::unlabelled};
}

/// In eval mode, on a made-up bag. Nothing, for a model that takes only bags of some other size.
std::vector<double> output_on(Model& model, const Bag& bag) {
  try {
    const Prediction prediction = predict(model, bag);
    return app::numbers_of({logits_of({prediction}), {prediction.embedding, {}}});
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

/// A part of a type of its own could differ on bags unlike the made-up one, so it is refused unseen.
void app::require_described(const Trained<Model>& model) {
  const auto refuse = [&](const std::string& reason) {
    fail(
        "the network is not the '{}' that its architecture describes, so the file would hold another: {}. "
        "Register a model of your own with register_model",
        model.architecture.model, reason);
  };
  const std::shared_ptr<Model> described = build_described(model);
  std::set<std::string> types = {"Sequential", "Dropout", model.network->type_name()};
  for (const auto& part : described->named_modules()) types.insert(part.second->type_name());
  for (const auto& part : model.network->named_modules()) {
    if (!types.contains(part.second->type_name())) refuse("it has a " + part.second->type_name());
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
  if (!are_alike(output_on(*model.network, bag), output_on(*described, bag), 1e-5))
    refuse("it gives other outputs");
}

void app::require_input(const Architecture& architecture, bool from_pytorch, const Shape& instance) {
  const Shape& own = architecture.input;
  bool fits = instance == own;
  if (!fits && instance.rank() == 3 && own.rank() == 3 && instance[0] == own[0] && has_blocks(architecture)) {
    // Any image will do that pools down to the same maps: 30x30 as well as 28x28.
    Architecture other = architecture;
    other.input = instance;
    const ConvPlan needed = plan_convolutions(architecture);
    other.conv_blocks = needed.blocks;
    const ConvPlan given = plan_convolutions(other);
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
  require(
      outcome_of(model.task) != Outcome::classes || std::ssize(model.classes) == model.architecture.classes,
      "save_trained: {} class names for {} classes", model.classes.size(), model.architecture.classes);
  app::require_described(model);
  Provenance ranges = model.provenance;
  ranges.bags.clear();
  ranges.patients.clear();
  app::save_stamped(path, "model",
                    {model.network->state(),
                     {{"architecture", json(resolved(model.architecture)).dump()},
                      {"members", json(app::mapped(model.members, resolved)).dump()},
                      {"task", model.task},
                      {"classes", json(model.classes).dump()},
                      {"features", json(model.feature_names).dump()},
                      {"imaging", json(model.imaging).dump()},
                      {"encoder", json(model.encoder).dump()},
                      {"origin", json(model.origin).dump()},
                      {"schema", json(model.schema).dump()},
                      {"provenance", json(ranges).dump()}}});
}

Trained<Model> load_trained(const std::filesystem::path& path) {
  require(!std::filesystem::is_directory(path),
          "{} is a folder; a run's model is the model.safetensors in it", path.string());
  const Safetensors file = load_safetensors(path);
  return io::naming_file(path, [&] {
    try {
      const bool is_ours = file.metadata.contains("format_version") || file.metadata.contains("milgrad");
      Trained<Model> model = is_ours ? read_described(file) : app::import_pytorch(file);
      for (const auto& [name, tensor] : file.tensors)
        require(all_finite(tensor), "'{}' holds a NaN or an infinity", name);
      model.network->eval();
      return model;
    } catch (const json::exception& error) {
      fail("the model's description is not valid: {}", error.what());
    }
  });
}

/// Where the models' calibrations keep their decisions and ranks, so does that of the mean: it is the mean of
/// the calibrations, on the mean of the logits from before them.
Trained<Model> mean_of_models(const std::vector<Trained<Model>>& models) {
  require(!models.empty(), "an ensemble needs a member");
  Trained<Model> all = models[0];
  const auto calibration_of = [](const Trained<Model>& model) { return model.network->calibration; };
  const Calibration mean = app::mean_of_calibrations(app::mapped(models, calibration_of));
  std::vector<std::shared_ptr<Model>> members;
  for (const Trained<Model>& model : models) {
    require(model.task == all.task && model.classes == all.classes &&
                model.feature_names == all.feature_names && model.imaging == all.imaging &&
                model.encoder.checksum == all.encoder.checksum,
            "the models differ in their task, their classes or their inputs");
    members.push_back(mean.range ? clone(*model.network) : model.network);
    if (mean.range) members.back()->calibration = {};
  }
  all.members = app::mapped(models, &Trained<Model>::architecture);
  all.network = std::make_shared<Ensemble>(members);
  all.network->calibration = mean;
  all.provenance = {};
  all.origin = {};
  return all;
}

/// The scaling is enough to catch other units, such as pixels up to 1 in place of 255.
Provenance app::ranges_of(const Trained<Model>& model) {
  const std::optional<Normalization>& scaling = model.network->normalization;
  if (model.provenance.greatest_rms > 0 || !scaling) return model.provenance;
  const double usual =
      std::sqrt(mean(scaling->mean * scaling->mean + scaling->deviation * scaling->deviation).item());
  return {.least_rms = usual / 10, .greatest_rms = usual * 10};
}

}  // namespace milgrad
