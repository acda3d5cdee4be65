#include <milgrad/datasets/readers/encoders/pretrained.hpp>

#include <utility>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/datasets/hash.hpp>
#include <milgrad/datasets/readers/encoders/blueprint.hpp>
#include <milgrad/datasets/readers/encoders/hub.hpp>
#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/io/safetensors.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad {
namespace {

using ModelFiles = std::function<std::filesystem::path(const std::string& file_name)>;

/// The weights come last, so that a config is refused before they are downloaded.
PretrainedEncoder encoder_from(const ModelFiles& file) {
  app::ModelConfig config(file("config.json"));
  const app::Blueprint blueprint =
      config.has("model_type") ? app::transformers_blueprint(config, file) : app::timm_blueprint(config);
  const std::filesystem::path path = file("model.safetensors");
  NamedTensors weights = load_safetensors(path).tensors;
  const UseGenerator untouched((Random()));  // the initial weights are overwritten
  return io::naming_file(path, [&] { return app::build_encoder(blueprint, std::move(weights)); });
}

}  // namespace

PretrainedEncoder::PretrainedEncoder(const std::shared_ptr<Layer>& loaded, Card about)
    : network(add_module("network", loaded)), width(about.width), card_(std::move(about)) {
  checksum = current_checksum();
  freeze();
  eval();
}

Variable PretrainedEncoder::forward(const Variable& pixels) const {
  require(pixels.rank() == 4 && pixels.size(1) == 3,
          "a pretrained encoder needs colour images, [N, 3, H, W], not {}", pixels.shape());
  const Tensor mean = Tensor::from({3, 1, 1}, card_.mean, pixels.dtype());
  const Tensor deviation = Tensor::from({3, 1, 1}, card_.deviation, pixels.dtype());
  return network(channels_last((pixels - mean) / deviation));
}

std::shared_ptr<Module> PretrainedEncoder::rebuild() const {
  const auto copy = std::make_shared<PretrainedEncoder>(clone(network), card_);
  copy->name = name;
  copy->revision = revision;
  copy->checksum = checksum;
  return copy;
}

void PretrainedEncoder::thaw_last_block() const {
  for (const auto& [part_name, part] : network.named_modules()) {  // a block comes before its parts
    if (part_name == card_.last_block) part->freeze(false);
    if (dynamic_cast<const BatchNorm*>(part) != nullptr) part->freeze();
  }
}

/// Model files store it, so it must not change.
std::string PretrainedEncoder::current_checksum() const {
  std::uint64_t hash = hash_bytes(fmt::format("{}; {:.9g}; {:.9g}", card_.settings,
                                              fmt::join(card_.mean, " "), fmt::join(card_.deviation, " ")));
  for (const auto& [part_name, part] : network.named_parameters())
    hash = hash_numbers(part.value(), hash_bytes(part_name, hash));
  for (const auto& named : network.named_modules()) {
    if (const auto* norm = dynamic_cast<const BatchNorm*>(named.second))
      hash = hash_numbers(norm->running_var, hash_numbers(norm->running_mean, hash));
  }
  return fmt::format("{:016x}", hash);
}

PretrainedEncoder load_encoder(const std::string& folder_or_name, const EncoderOptions& options) {
  std::error_code unreadable;
  if (std::filesystem::is_directory(folder_or_name, unreadable)) {
    const std::filesystem::path folder = std::filesystem::absolute(folder_or_name).lexically_normal();
    PretrainedEncoder encoder = encoder_from([&](const std::string& file_name) {
      require(exists(folder / file_name), "the encoder's folder {} has no {}. {}", folder_or_name, file_name,
              file_name == "model.safetensors" ? app::conversion_advice
                                               : "It needs the model's files as they are on the hub");
      return folder / file_name;
    });
    encoder.name = (folder.has_filename() ? folder : folder.parent_path()).string();
    return encoder;
  }
  require(app::is_hub_name(folder_or_name) && !std::filesystem::exists(folder_or_name, unreadable),
          "the encoder '{}' is neither a folder with config.json and model.safetensors, nor a name on the "
          "Hugging Face hub, such as {}",
          folder_or_name, default_encoder);
  app::HubModel model(folder_or_name, options);
  PretrainedEncoder encoder =
      encoder_from([&](const std::string& file_name) { return model.file(file_name); });
  encoder.name = folder_or_name;
  encoder.revision = model.commit();
  return encoder;
}

}  // namespace milgrad
