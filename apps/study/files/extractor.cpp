#include <milgrad/apps/study/files/extractor.hpp>

#include <milgrad/apps/study/settings.hpp>
#include <milgrad/datasets/readers/reading.hpp>

namespace milgrad {
namespace {

constexpr Index smallest_pretrained_side = 96;

bool leaves_encoder_open(const Settings& settings) {
  return !settings.contains("recipe") && !settings.contains("encoder");
}

}  // namespace

std::string pretrained_encoder_in(const Settings& settings) {
  const std::string recipe = settings.contains("recipe") ? settings.at("recipe") : "";
  if (!settings.contains("encoder")) return recipe == "pretrained" ? default_encoder : "";
  const std::string& name = settings.at("encoder");
  const bool is_built_in = std::ranges::count(encoder_names, name) > 0;
  require(is_built_in ? recipe != "pretrained" : !app::is_one_of(recipe, "histology ct"),
          "the {} recipe cannot use the encoder '{}'", recipe, name);
  return is_built_in ? "" : name;
}

bool is_pretrained_by_default(const Settings& settings, const Dataset& data) {
  return leaves_encoder_open(settings) &&
         app::is_for_encoder(data.bags.at(0).instance_shape(), reading_for_encoder(settings, {}));
}

ReadOptions reading_for_encoder(const Settings& settings, ReadOptions options) {
  if (leaves_encoder_open(settings)) options.least_encoded_side = smallest_pretrained_side;
  if (!pretrained_encoder_in(settings).empty()) options.least_encoded_side = 1;
  return options;
}

Extractor load_extractor(const EncoderId& wanted, EncoderOptions options,
                         const std::function<void(double)>& on_progress) {
  if (options.revision.empty()) options.revision = wanted.revision;
  const PretrainedEncoder encoder = load_encoder(wanted.name, options);
  require(
      wanted.checksum.empty() || wanted.checksum == encoder.checksum,
      "the encoder {} has other weights than those that the model was trained on: its checksum is {}, not {}",
      wanted.name, encoder.checksum, wanted.checksum);
  const auto encode = [=](const Dataset& images, const std::filesystem::path& folder) {
    return encode_bags(encoder, images, folder, on_progress);
  };
  return {{encoder.name, encoder.revision, encoder.checksum}, encoder.width, encode};
}

Recipe make_recipe(const Extractor& extractor, const Dataset& images, Settings settings,
                   const std::optional<Trained<Model>>& start) {
  require(images.bags.at(0).shape.rank() == 4, "{} is for images, not features", app::OptionName{"encoder"});
  Dataset features = images;
  for (Bag& bag : features.bags) bag.shape = {bag.size(), extractor.width};
  settings.erase("encoder");
  settings.emplace("recipe", "pretrained");
  Recipe recipe = make_recipe(features, settings, start);
  recipe.encoder = extractor.id;
  return recipe;
}

}  // namespace milgrad
