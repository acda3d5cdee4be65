#include <milgrad/apps/study/runs/identity.hpp>

#include <milgrad/apps/study/fit_recipe.hpp>
#include <milgrad/apps/study/settings.hpp>

namespace milgrad::app {
namespace {

/// Each candidate has only the settings in which it differs. A slash in a name makes an object of its own.
Json json_of(const Recipe& recipe) {
  Recipe resolved = with_candidates_resolved(recipe);
  const Architecture& network = resolved.architecture;
  Json settings;
  for (const Setting& setting : settings_of(resolved))
    std::visit([&](const auto* value) { settings[Json::json_pointer("/" + setting.name)] = *value; },
               setting.value);
  settings["calibrate"] = recipe.calibrate || recipe.sensitivity > 0;
  settings["input"] = std::vector<Index>(network.input.begin(), network.input.end());
  for (const auto& [name, value] : network.model.empty() ? Settings() : all_model_settings(network))
    settings["model_settings"][name] = value;
  for (const Recipe& candidate : resolved.candidates) {
    Json differences = Json::object();
    const Json all = json_of(candidate);
    for (const auto& [name, value] : all.items()) {
      const bool is_the_blends = is_one_of(name, "recipe calibrate inner_folds holds_probabilities");
      if (!is_the_blends && value != settings.value(name, Json())) differences[name] = value;
    }
    settings["candidates"][candidate.name] = differences;
  }
  return settings;
}

/// It tells one file's weights from another's, wherever it lies.
double sum_of_weights(const Model& network) {
  double total = 0;
  for (const Variable& weight : network.parameters()) total += sum(weight.value()).item();
  return total;
}

std::string fingerprint_of_bags(const Bags& bags) {
  std::uint64_t hash = 0;
  for (const Bag& bag : summarised(bags))
    hash = hash_bytes(fmt::format("{} {} {} {} {} {}", bag.id, bag.group, bag.label, bag.target, bag.shape,
                                  summary_of(bag).hash),
                      hash);
  return in_hex(hash);
}

/// A model keeps these names, so folds with other names do not belong together.
std::string fingerprint_of_names(const Dataset& data) {
  const Json names = {data.classes, data.feature_names, mapped(data.schema.columns, &Schema::Column::name)};
  return in_hex(hash_bytes(as_text(names)));
}

void add_training(const Recipe& recipe, const Dataset& data, RunIdentity& identity) {
  identity.settings.update(json_of(recipe));
  identity.settings["init_checksum"] = recipe.start ? Json(sum_of_weights(*recipe.start->network)) : Json();
  identity.settings["stretch"] = data.imaging.stretch;
  identity.settings["data_fingerprint"] = fingerprint_of_bags(data.bags);
  identity.settings["names_fingerprint"] = fingerprint_of_names(data);
  if (!recipe.training.validation_bags.empty())
    identity.settings["validation_fingerprint"] = fingerprint_of_bags(recipe.training.validation_bags);
}

/// Three steps on one weight.
std::vector<double> behaviour_of_optimizer(const TrainOptions& options) {
  const Variable weight = parameter(Tensor::ones({1, 1}));
  const std::unique_ptr<Optimizer> optimizer = options.make_optimizer({weight});
  for (const double gradient : {1.0, -3.0, 0.5}) {
    optimizer->zero_grad();
    (weight * gradient).backward();
    optimizer->step();
  }
  const double rate = std::max(optimizer->learning_rate, 1e-30);
  return {std::log(rate), (weight.item() - 1) / std::max(rate, 1e-3)};
}

}  // namespace

std::string as_text(const Json& json, int indent) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

std::vector<double> numbers_of(const Output& output) {
  std::vector<double> numbers = output.logits.value().to_vector();
  const Tensor& z = output.pooled.embedding.value();
  if (z.defined()) numbers.push_back(std::sqrt(mean(z * z).item()));
  std::erase_if(numbers, [](double number) { return !std::isfinite(number); });
  return numbers;
}

bool are_alike(const std::vector<double>& a, const std::vector<double>& b, double tolerance) {
  double largest = 0.01;  // below it, a sum of larger terms has lost its digits
  for (const double value : a) largest = std::max(largest, std::abs(value));
  return std::ranges::equal(a, b, [&](double x, double y) { return std::abs(x - y) <= tolerance * largest; });
}

std::vector<double> behaviour_of(Model& network, const Shape& bag, const TrainOptions& options) {
  std::vector<double> numbers =
      options.make_optimizer ? behaviour_of_optimizer(options) : std::vector<double>();
  for (int step = 0; options.schedule && step < 16; ++step) numbers.push_back(options.schedule(step / 16.0));
  const UseGenerator fixed((Random()));
  const NoGrad no_grad;
  network.train();
  const Index size =
      std::clamp<Index>((1 << 18) / bag.without(0).count(), std::min<Index>(bag[0], 8), bag[0]);
  const std::vector<Variable> parameters = network.parameters();
  const Tensor x = randn(bag.with(0, size), parameters.empty() ? DType::float32 : parameters[0].dtype());
  const Segments one = Segments::single(size);
  const Output output = network.uncalibrated(x, one);
  std::ranges::copy(numbers_of(output), std::back_inserter(numbers));
  const bool has_classes = !options.task || options.task->outcome() == Outcome::classes;
  const Targets targets{one, std::vector(has_classes ? 1 : 0, 0),
                        [](const Variable& logits) { return mean(logits); }};
  const double loss = network.loss(output, targets).item();
  if (std::isfinite(loss)) numbers.push_back(loss);
  return numbers;
}

std::vector<double> behaviour_of(const Recipe& recipe, Index bag_size) {
  const std::vector<Recipe> candidates = with_candidates_resolved(recipe).candidates;
  std::vector<double> all;
  for (const Recipe& own : candidates.empty() ? std::vector{recipe} : candidates) {
    const UseGenerator same_for_each((Random()));
    const Shape bag = own.architecture.input.inserting(0, bag_size);
    std::ranges::copy(behaviour_of(*network_for(own), bag, own.training), std::back_inserter(all));
  }
  return all;
}

RunIdentity identity_of(const Plan& plan, const Dataset& data, const Splits& given, const Splits& used) {
  constexpr std::array goal_names = {"cv", "train", "predict"};
  RunIdentity identity{.command = plan.name.empty() ? goal_names.at(std::size_t(plan.goal)) : plan.name,
                       .data = &data};
  Json& settings = identity.settings;
  for (const auto& [name, text] : plan.about)
    settings[name] = Json::accept(text) ? Json::parse(text) : Json(text);
  settings["task"] = data.task;
  if (plan.extractor) {
    const EncoderId& id = plan.extractor->id;
    settings["pretrained"] = {{"name", id.name}, {"revision", id.revision}, {"checksum", id.checksum}};
  }
  if (plan.goal == Plan::Goal::predict) {
    settings["model"] = plan.models[0].architecture.model;
    settings["models"] = plan.models.size();
    settings["chunk_size"] = plan.recipe.training.chunk;
    return identity;
  }
  if (plan.goal == Plan::Goal::cv) settings.update({{"folds", used[0].size()}, {"repeats", used.size()}});
  if (plan.goal == Plan::Goal::train && !used.empty())
    identity.training = with_role(data.bags, used[0][0], Role::train);
  add_training(plan.recipe, data, identity);
  if (!plan.recipe.architecture.model.empty())
    identity.behaviour = behaviour_of(plan.recipe, data.bags[0].size());
  settings["splits_fingerprint"] = given.empty() ? Json() : Json(fingerprint_of(given));
  return identity;
}

void require_same_settings(const Json& stored, const Json& own) {
  for (const auto& item : own.items()) {
    // The chunks change no result.
    if (item.key() == "chunk_size" || !stored.contains(item.key())) continue;
    require(Json::diff(stored[item.key()], item.value()).empty(),
            "it is from another run, which differs in its {}: {}, not {}. Give the same data and settings, "
            "or start "
            "afresh in another place",
            item.key(), as_text(stored[item.key()], -1), as_text(item.value(), -1));
  }
}

bool extends(const Json& stored, const Json& own) {
  const bool is_one_fit =
      own.value("members", 0) == 1 && !own.contains("candidates") && !own.contains("folds");
  return is_one_fit && own["cosine_schedule"] == false && own["averaging"] == 0 &&
         own["epochs"] > stored.value("epochs", Json());
}

std::string fingerprint_of(const Splits& splits) {
  std::uint64_t hash = 0;
  for (const std::vector<Fold>& folds : splits) {
    for (const Fold& fold : folds)
      hash = hash_bytes({reinterpret_cast<const char*>(fold.roles.data()), fold.roles.size()}, hash);
  }
  return in_hex(hash);
}

}  // namespace milgrad::app
