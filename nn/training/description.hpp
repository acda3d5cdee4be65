// What a stored result was made from. A run goes on from it only with the same data, model and settings.
#pragma once

#include <future>
#include <nlohmann/json.hpp>

#include <milgrad/nn/training/options.hpp>
#include <milgrad/tensor/io/safetensors.hpp>

namespace milgrad::detail {

using Json = nlohmann::ordered_json;

/// A name with a slash, such as "distortion/scale", makes an object of its own.
Json as_json(const std::vector<Setting>& table);
/// Throws, and names the first setting that differs. It compares the settings that both have. A training
/// option that is newer than the stored run counts as its default there.
void require_same_settings(const Json& stored, const Json& own);
/// With a constant rate and no averaging, a longer run starts exactly as a shorter one.
bool can_be_extended(const TrainOptions& options);

struct RunDescription {
  explicit RunDescription(TrainOptions options);

  void add_data(const Bags& bags);
  /// Tries the model as it is now on the first bag, and any optimiser and schedule of the user's.
  void add_code(Model& model, const Bags& bags, const TrainOptions& options);
  /// The same for a model that is thrown away. It first gets a scaling, as training would give it one.
  void add_new_code(Model& model, const Bags& bags, const TrainOptions& options);

  void write_to(Safetensors& file) const;
  void require_same_as(const Safetensors& file) const;

  Json settings;
  /// Code cannot be compared, but what it computes can, within the rounding that differs between machines.
  std::vector<double> behaviour;
  /// The data's hashes in format version 2. They take another pass, so they are made only for such a file.
  std::vector<std::shared_future<std::string>> older_hashes;
};

/// The settings of a file of format version 2, under today's names.
Json settings_of_second_format(const Json& facts, const RunDescription& own);
std::string hash_of_second_format(const Bags& bags);

}  // namespace milgrad::detail
