// Format version 2 describes a run by "facts", each of which holds several settings with spaces between them.
#include <milgrad/datasets/hash.hpp>
#include <milgrad/nn/training/description.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad::detail {

std::string hash_of_second_format(const Bags& bags) {
  std::vector<std::uint64_t> hashes;
  for (const Bag& bag : bags) {
    const UseGenerator own_numbers((Random(hashes.size())));
    std::uint64_t& hash = hashes.emplace_back(
        hash_bytes(fmt::format("{} {} {} {}", bag.group, bag.label, bag.target, bag.shape)));
    for_each_chunk(bag, [&](const Tensor& chunk) { hash = hash_numbers(chunk, hash); });
  }
  return fmt::format("{:016x}", hash_bytes(fmt::format("{}", hashes)));
}

Json settings_of_second_format(const Json& facts, const RunDescription& own) {
  // A dash stands for a word that is no setting.
  const std::map<std::string, std::string> names = {
      {"number of epochs", "epochs - patience"},
      {"optimiser", own.settings.value("own_optimizer", false) ? "" : "optimizer momentum"},
      {"learning rate", "lr cosine_schedule own_schedule"},
      {"weight decay", "weight_decay"},
      {"batch size", "batch_size"},
      {"loss", "task class_weights label_smoothing"},
      {"validation", "validation"},
      {"averaging", "averaging"},
      {"augmentation",
       "distortion/degrees distortion/scale distortion/shear distortion/shift redraw_negatives "
       "max_instances"},
      {"scaling", "normalize robust_scaling quartile_scaling"},
      {"gradient clipping", "clip_norm"},
      {"seed", "seed"}};
  Json settings = {{"optimizer", own.settings["optimizer"]}, {"momentum", own.settings["momentum"]}};
  for (const auto& [fact, list] : names) {
    std::istringstream keys(list), words(facts.value(fact, ""));
    for (std::string key, word; keys >> key && words >> word;) {
      std::erase(word, ',');
      settings[Json::json_pointer("/" + key)] = Json::accept(word) ? Json::parse(word) : Json(word);
    }
  }
  if (facts.contains("model")) settings["model_fingerprint"] = facts["model"];
  if (facts.contains("folds")) settings["splits_fingerprint"] = facts["folds"];
  for (const std::shared_future<std::string>& hash : own.older_hashes) {
    if (facts.value("data", "").find(hash.get()) == std::string::npos)
      settings["data_fingerprint"] = facts["data"];
  }
  return settings;
}

}  // namespace milgrad::detail
