#include <milgrad/nn/training/description.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/datasets/hash.hpp>
#include <milgrad/datasets/summary.hpp>
#include <milgrad/nn/training/chunks.hpp>
#include <milgrad/nn/training/preparation.hpp>
#include <milgrad/nn/training/scaling.hpp>
#include <milgrad/nn/training/shortcuts.hpp>

namespace milgrad::detail {
namespace {

constexpr std::string_view remedy = "Give the same data and settings, or start afresh in another place";

void append_hash(Json& settings, const std::string& name, const std::string& text) {
  settings[name] = settings.value(name, "") + fmt::format("{:016x}", hash_bytes(text));
}

}  // namespace

Json as_json(const std::vector<Setting>& table) {
  Json settings;
  for (const Setting& setting : table)
    std::visit([&](const auto* value) { settings[Json::json_pointer("/" + setting.name)] = *value; },
               setting.value);
  return settings;
}

void require_same_settings(const Json& stored, const Json& own) {
  TrainOptions defaults;
  Json theirs = as_json(settings_of(defaults));
  theirs.update(stored);
  for (const auto& item : own.items()) {
    if (!theirs.contains(item.key()) || Json::diff(theirs[item.key()], item.value()).empty()) continue;
    fail("it is from another run, which differs in its {}: {}, not {}. {}", item.key(),
         theirs[item.key()].dump(), item.value().dump(), remedy);
  }
}

bool can_be_extended(const TrainOptions& options) {
  return !options.cosine_schedule && !options.schedule && options.averaging == 0;
}

RunDescription::RunDescription(TrainOptions options) {
  settings = as_json(settings_of(options));
  settings.update({{"task", task_in(options).name()},
                   {"own_optimizer", bool(options.make_optimizer)},
                   {"own_schedule", bool(options.schedule)}});
  settings.erase("chunk_size");  // it changes no result
  if (options.checkpoint.empty() || !can_be_extended(options)) return;
  settings.erase("epochs");
  settings.erase("patience");
}

void RunDescription::add_data(const Bags& bags) {
  std::string all;
  for (const Bag& bag : summarised(bags))
    all += fmt::format("{} {} {} {} {};", bag.group, bag.label, bag.target, bag.shape, summary_of(bag).hash);
  append_hash(settings, "data_fingerprint", all);
  older_hashes.emplace_back(std::async(std::launch::deferred, hash_of_second_format, bags));
}

void RunDescription::add_code(Model& model, const Bags& bags, const TrainOptions& options) {
  for (int step = 0; options.schedule && step < 16; ++step)
    behaviour.push_back(options.schedule(step / 16.0));
  if (options.make_optimizer) {
    const Variable weight = parameter(Tensor::ones({1, 1}));
    const std::unique_ptr<Optimizer> optimizer = options.make_optimizer({weight});
    for (const double gradient : {1.0, -3.0, 0.5}) {
      optimizer->zero_grad();
      (weight * gradient).backward();
      optimizer->step();
    }
    settings["own_rates"].push_back(optimizer->learning_rate);
    behaviour.push_back((weight.item() - 1) / std::max(optimizer->learning_rate, 1e-3));
  }

  std::string layout;
  for (const auto& [name, variable] : model.named_parameters())
    layout += fmt::format("{} {} {};", name, variable.shape(), variable.requires_grad());
  append_hash(settings, "model_fingerprint", layout);

  const RestoreOnExit restore(model);
  const NoGrad no_grad;
  model.train();
  const Bags sample = {sample_of(bags, options)};
  const Output output = run_whole(model, sample);
  const Objective objective = objective_of(options, bags, output.logits.size(1));
  for (const double number : digest(output)) behaviour.push_back(number);
  behaviour.push_back(loss_of(model, output, sample, objective).trained.item());
}

void RunDescription::add_new_code(Model& model, const Bags& bags, const TrainOptions& options) {
  const UseGenerator fixed((Random()));
  if (options.normalize && !model.normalization)
    model.normalization = fit_normalization({sample_of(bags, options)});
  add_code(model, bags, options);
}

void RunDescription::write_to(Safetensors& file) const {
  file.metadata["made_from"] = settings.dump(-1, ' ', true, Json::error_handler_t::replace);
  if (!behaviour.empty())
    file.tensors["behaviour"] = Tensor::from({std::ssize(behaviour)}, behaviour, DType::float64);
}

void RunDescription::require_same_as(const Safetensors& file) const {
  if (!file.metadata.contains("made_from")) return;
  const Json stored = Json::parse(file.metadata.at("made_from"));
  require_same_settings(
      file.metadata.at("format_version") == "2" ? settings_of_second_format(stored, *this) : stored,
      settings);
  require(behaviour.empty() || !file.tensors.contains("behaviour") ||
              are_close(file.tensors.at("behaviour").to_vector(), behaviour, 1e-3),
          "it is from another run, which differs in its model, optimiser or schedule. {}", remedy);
}

}  // namespace milgrad::detail
