#include <milgrad/apps/study/runs/migrations.hpp>

#include <bit>

namespace milgrad::detail {

void upgrade_model_file(Safetensors& file) {
  file.metadata.insert({{"task", "classification"},
                        {"members", "[]"},
                        {"imaging", "{}"},
                        {"provenance", "{}"},
                        {"origin", "{}"},
                        {"schema", "{}"}});
  if (file.metadata["format_version"] != "1") return;
  const Json scaling = Json::parse(file.metadata["normalization"]);
  if (scaling.is_null()) return;
  const Index count = std::ssize(scaling.at("mean"));
  const Shape shape =
      Json::parse(file.metadata["architecture"]).at("input").size() == 1 ? Shape{count} : Shape{count, 1, 1};
  file.tensors["normalization.mean"] = Tensor::from(shape, scaling.at("mean").get<std::vector<double>>());
  file.tensors["normalization.deviation"] =
      Tensor::from(shape, scaling.at("deviation").get<std::vector<double>>());
}

Settings first_defaults_of(const Json& stored, const Dataset& data) {
  Settings defaults;
  if (data.bags.at(0).shape.rank() != 4) return defaults;
  const Json flat = stored.flatten();
  if (flat.value("/encoder", Json("lenet")) == "lenet") defaults["encoder"] = "lenet";
  if (flat.value("/distortion/degrees", Json()) != 15) return defaults;
  defaults.insert({{"epochs", std::to_string(std::clamp<Index>(7500 / std::ssize(data.bags), 100, 300))},
                   {"distortion/degrees", "15"},
                   {"distortion/scale", "0.15"},
                   {"distortion/shear", "0.2"}});
  return defaults;
}

Json upgraded_settings(const Json& stored) {
  Json all = {{"encoder", "lenet"},
              {"members", 1},
              {"calibrate", false},
              {"wanted_sensitivity", 0},
              {"task", "classification"},
              {"splits_fingerprint", nullptr},
              {"normalize", stored.value("init_checksum", Json()).is_null()}};
  all.update(stored);
  return all;
}

/// It is FNV-1a, a word at a time.
std::string older_data_fingerprint(const Bags& bags) {
  constexpr std::uint64_t basis = 0xcbf29ce484222325, prime = 0x100000001b3;
  std::uint64_t all = basis;
  const auto add = [&](const std::string& text) {
    for (const unsigned char letter : text) all = (all ^ letter) * prime;
    all = (all ^ text.size()) * prime;
  };
  for (const Bag& bag : bags) {
    std::uint64_t numbers = basis;
    for_each_chunk(bag, [&](const Tensor& chunk) {
      const Tensor x = chunk.contiguous();
      for (const float value : std::span(x.data<float>(), x.count()))
        numbers = (numbers ^ std::bit_cast<std::uint32_t>(value)) * prime;
    });
    add(fmt::format("{} {} {} {} {}", bag.id, bag.group, bag.label, bag.shape, numbers));
    if (!bag.target.empty()) add(fmt::format("{}", fmt::join(bag.target, " ")));
  }
  return fmt::format("{:016x}", all);
}

}  // namespace milgrad::detail
