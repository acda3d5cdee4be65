// From a model's config.json to its network. A setting that is not implemented is refused by its name.
#pragma once

#include <nlohmann/json.hpp>
#include <set>
#include <variant>

#include <milgrad/datasets/readers/encoders/pretrained.hpp>
#include <milgrad/nn/encoders/resnet.hpp>
#include <milgrad/nn/encoders/vit.hpp>

namespace milgrad::app {

/// The settings of a JSON file. It notes which of them were read. A null counts as absent.
class ModelConfig {
 public:
  explicit ModelConfig(const std::filesystem::path& path);

  bool has(const std::string& key) const { return values_.contains(key) && !values_.at(key).is_null(); }
  /// The settings of the object `key` take the place of its namesakes among these.
  void merge(const std::string& key);
  ModelConfig part(const std::string& key);

  bool flag(const std::string& key, bool otherwise);
  std::string text(const std::string& key, const std::string& otherwise);
  /// At least 0.
  double number(const std::string& key, double otherwise);
  /// From `least` to 65,536. A pair of equal numbers, as for a square's sides, counts as one.
  Index size(const std::string& key, Index otherwise, Index least = 1);
  std::array<Index, 4> four_sizes(const std::string& key, const std::array<Index, 4>& otherwise);
  /// A number for each of red, green and blue, times `factor`. They must be there.
  std::vector<double> colours(const std::string& key, double factor);

  /// These settings may be absent, or have the one value that is implemented.
  void require_values(const nlohmann::json& implemented);
  /// Refuses any setting that was not read, but those among the words of `harmless`.
  void require_all_read(std::string_view harmless) const;
  [[noreturn]] void refuse(const std::string& key, std::string_view reason) const;

 private:
  const nlohmann::json* read(const std::string& key);

  std::filesystem::path path_;
  nlohmann::json values_;
  std::set<std::string> read_;
};

struct Blueprint {
  /// A ViT's grid is left to the weights.
  std::variant<ResNetConfig, VitConfig> network;
  /// Of pixels from 0 to 255.
  std::vector<double> mean, deviation;
  /// Drops the classifier, and gives the other weights the network's names.
  NamedTensors (*adapt)(NamedTensors weights);
};

Blueprint timm_blueprint(ModelConfig& config);
/// `file` gives the path of another of the model's files.
Blueprint transformers_blueprint(ModelConfig& config,
                                 const std::function<std::filesystem::path(const std::string&)>& file);

PretrainedEncoder build_encoder(const Blueprint& blueprint, NamedTensors weights);

}  // namespace milgrad::app
