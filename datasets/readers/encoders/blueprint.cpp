#include <milgrad/datasets/readers/encoders/blueprint.hpp>

#include <cmath>

#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {
namespace {

bool is_layer_size(const nlohmann::json& value, Index least) {
  return value.is_number_integer() && value >= least && value <= 65536;
}

/// So that a wrong config cannot make a network that is larger than the memory.
void require_enough_weights(const NamedTensors& weights, double least) {
  double count = 0;
  for (const auto& named : weights) count += double(named.second.count());
  require(count >= least, "it has {:.0f} weights, but the network of config.json has more than {:.0f}", count,
          least);
}

std::shared_ptr<Layer> network_for(const ResNetConfig& config, const NamedTensors& weights,
                                   PretrainedEncoder::Card& card) {
  double least = 0;  // one convolution of each block
  for (std::size_t i = 0; i < 4; ++i) {
    const double narrow = double(config.channels[i] * config.base_width) / 64;
    least += double(config.blocks[i] * config.groups) * narrow * std::max(narrow, double(config.channels[i]));
  }
  require_enough_weights(weights, least);
  card.width = config.width();
  card.settings = "resnet";
  card.last_block = fmt::format("layer4.{}", config.blocks[3] - 1);
  return std::make_shared<ResNet>(config);
}

std::shared_ptr<Layer> network_for(VitConfig config, const NamedTensors& weights,
                                   PretrainedEncoder::Card& card) {
  require(weights.contains("pos_embed") && weights.at("pos_embed").rank() == 3,
          "it has no position embeddings, [1, tokens, width]");
  const Index places = weights.at("pos_embed").size(1) - config.placed_tokens;
  config.grid = std::lround(std::sqrt(std::max<Index>(places, 1)));
  require(config.grid * config.grid == places, "its {} position embeddings for patches fill no square",
          places);
  const Index inputs = config.depth * (config.width + config.hidden) + config.patch * config.patch;
  require_enough_weights(weights, double(config.width) * double(inputs + places + config.registers));
  card.width = config.width;
  card.settings = fmt::format("vit {} {} {:d} {:.9g}", config.heads, config.placed_tokens, config.antialias,
                              config.epsilon);
  card.last_block = fmt::format("blocks.{}", config.depth - 1);
  return std::make_shared<VisionTransformer>(config);
}

}  // namespace

ModelConfig::ModelConfig(const std::filesystem::path& path) : path_(path) {
  io::naming_file(path, [&] {
    std::ifstream in = io::open_file(path);
    require(io::stream_size(in) <= 16 << 20, "a config may have at most 16 MiB");
    const auto is_shallow = [](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
      require(depth <= 16, "it is nested too deeply");
      return true;
    };
    values_ = nlohmann::json::parse(in.seekg(0), is_shallow, false);
    require(values_.is_object(), "it is not a valid JSON object");
  });
}

const nlohmann::json* ModelConfig::read(const std::string& key) {
  read_.insert(key);
  return has(key) ? &values_.at(key) : nullptr;
}

void ModelConfig::refuse(const std::string& key, std::string_view reason) const {
  fail("{}: the setting '{}' is {:.80}, {}", path_.string(), key,
       has(key) ? values_.at(key).dump(-1, ' ', true) : "missing", reason);
}

ModelConfig ModelConfig::part(const std::string& key) {
  const nlohmann::json* value = read(key);
  if (value == nullptr || !value->is_object()) refuse(key, "but must be an object");
  ModelConfig inner = *this;
  inner.values_ = *value;
  return inner;
}

void ModelConfig::merge(const std::string& key) {
  if (has(key)) values_.update(part(key).values_);
}

bool ModelConfig::flag(const std::string& key, bool otherwise) {
  const nlohmann::json* value = read(key);
  if (value != nullptr && !value->is_boolean()) refuse(key, "but must be true or false");
  return value != nullptr ? value->get<bool>() : otherwise;
}

std::string ModelConfig::text(const std::string& key, const std::string& otherwise) {
  const nlohmann::json* value = read(key);
  if (value != nullptr && !value->is_string()) refuse(key, "but must be a text");
  return value != nullptr ? value->get<std::string>() : otherwise;
}

double ModelConfig::number(const std::string& key, double otherwise) {
  const nlohmann::json* value = read(key);
  if (value != nullptr && !(value->is_number() && *value >= 0 && *value <= 65536))
    refuse(key, "but must be a number from 0 to 65536");
  return value != nullptr ? value->get<double>() : otherwise;
}

Index ModelConfig::size(const std::string& key, Index otherwise, Index least) {
  const nlohmann::json* value = read(key);
  if (value == nullptr) return otherwise;
  if (value->is_array() && value->size() == 2 && value->front() == value->back()) value = &value->front();
  if (!is_layer_size(*value, least))
    refuse(key, fmt::format("but must be one whole number from {} to 65536", least));
  return value->get<Index>();
}

std::array<Index, 4> ModelConfig::four_sizes(const std::string& key, const std::array<Index, 4>& otherwise) {
  const nlohmann::json* value = read(key);
  if (value == nullptr) return otherwise;
  const auto is_size = [](const nlohmann::json& each) { return is_layer_size(each, 1); };
  if (!value->is_array() || value->size() != 4 || !std::all_of(value->begin(), value->end(), is_size))
    refuse(key, "but must be four whole numbers");
  return value->get<std::array<Index, 4>>();
}

std::vector<double> ModelConfig::colours(const std::string& key, double factor) {
  const nlohmann::json* value = read(key);
  std::vector<double> numbers(3);
  for (std::size_t i = 0; i < 3; ++i) {
    const nlohmann::json* each =
        value != nullptr && value->is_array() && value->size() == 3 ? &value->at(i) : value;
    if (each == nullptr || !each->is_number()) refuse(key, "but must be the numbers for red, green and blue");
    numbers[i] = factor * each->get<double>();
  }
  return numbers;
}

void ModelConfig::require_values(const nlohmann::json& implemented) {
  for (const auto& setting : implemented.items()) {
    const nlohmann::json* value = read(setting.key());
    if (value != nullptr && *value != setting.value())
      refuse(setting.key(), fmt::format("but milgrad implements only {}", setting.value().dump()));
  }
}

void ModelConfig::require_all_read(std::string_view harmless) const {
  for (const auto& setting : values_.items()) {
    if (!setting.value().empty() && !read_.contains(setting.key()) && !is_one_of(setting.key(), harmless))
      refuse(setting.key(), "which milgrad does not implement");
  }
}

PretrainedEncoder build_encoder(const Blueprint& blueprint, NamedTensors weights) {
  require(std::ranges::min(blueprint.deviation) > 0, "the pixels' deviation in its config must be above 0");
  weights = blueprint.adapt(std::move(weights));
  PretrainedEncoder::Card card;
  card.mean = blueprint.mean;
  card.deviation = blueprint.deviation;
  const std::shared_ptr<Layer> network =
      std::visit([&](const auto& config) { return network_for(config, weights, card); }, blueprint.network);
  network->load_state(weights);
  return {network, card};
}

}  // namespace milgrad::app
