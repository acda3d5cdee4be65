// What a run is made from. It goes on from stored work only with the same data, model and settings.
#pragma once

#include <nlohmann/json.hpp>

#include <milgrad/apps/study/plan.hpp>

namespace milgrad::app {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 are replaced. All beyond ASCII is escaped, so it cannot steer a terminal.
std::string as_text(const Json& json, int indent = 2);

struct RunIdentity {
  std::string command;
  /// As metrics.json and run.json have them.
  Json settings = Json::object();
  /// Code cannot be compared, but what it computes can, within the rounding that differs between machines.
  std::vector<double> behaviour = {};
  /// All the bags, and those that train a single model. Older versions had other fingerprints of them.
  const Dataset* data = nullptr;
  Bags training = {};
};

/// `given` are the splits that the user gave, and `used` those of the run. A recipe whose model has no name
/// gets no behaviour.
RunIdentity identity_of(const Plan& plan, const Dataset& data, const Splits& given, const Splits& used);
/// What a network that is thrown away, and any optimiser and schedule of the user's, do with made-up numbers.
std::vector<double> behaviour_of(Model& network, const Shape& bag, const TrainOptions& options);
std::vector<double> behaviour_of(const Recipe& recipe, Index bag_size);

/// Throws, and names the first setting that differs. It compares the settings that both have.
void require_same_settings(const Json& stored, const Json& own);
/// Whether `own` has more epochs, and is such that a longer run starts exactly as the shorter one did.
bool extends(const Json& stored, const Json& own);

/// The logits, and the embedding's root mean square: enough to tell two outputs apart.
std::vector<double> numbers_of(const Output& output);
/// Within `tolerance` of the largest of them.
bool are_alike(const std::vector<double>& a, const std::vector<double>& b, double tolerance);

inline std::string in_hex(std::uint64_t hash) { return fmt::format("{:016x}", hash); }
/// Of the roles in each fold of each repeat.
std::string fingerprint_of(const Splits& splits);

}  // namespace milgrad::app
