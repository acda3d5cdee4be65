// A published network as a layer, and the features that it gives to bags of images.
//   const PretrainedEncoder encoder = load_encoder("facebook/dinov2-small");
//   const Bags features = encode_bags(encoder, read_dataset("images"), "kept");
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include <milgrad/datasets/readers/cohort/dataset.hpp>
#include <milgrad/nn/layers.hpp>

namespace milgrad {

inline const std::string default_encoder = "facebook/dinov2-small";

struct EncoderOptions {
  /// A commit, a branch or a tag on the hub; empty for "main". A folder has none.
  std::string revision = {};
  /// Uses only the cache. MILGRAD_OFFLINE and HF_HUB_OFFLINE do the same.
  bool offline = false;
  std::function<void(const std::string& file, double share_done)> on_download = nullptr;
};

/// Pixels from 0 to 255 to features: [N, 3, H, W] -> [N, width]. It comes frozen and in eval mode.
class PretrainedEncoder : public Layer {
 public:
  /// What a model's files say besides its weights.
  struct Card {
    Index width = 0;
    /// Of the pixels, for red, green and blue.
    std::vector<double> mean, deviation;
    /// The settings that decide the features, and that the weights' shapes do not show.
    std::string settings;
    /// The name of that part in the network.
    std::string last_block;
  };
  PretrainedEncoder(const std::shared_ptr<Layer>& loaded, Card about);

  Variable forward(const Variable& pixels) const override;
  bool treats_instances_apart() const override {
    return is_exactly(this) && network.treats_instances_apart();
  }
  std::shared_ptr<Module> rebuild() const override;

  /// Lets training change the last block. Its batch norms stay as they are: in training they would let a
  /// bag's instances see each other.
  void thaw_last_block() const;
  /// `checksum`, or after fine-tuning another one. It reads all the weights.
  std::string current_checksum() const;

  /// A ResNet or a VisionTransformer.
  Layer& network;
  /// The name on the hub and its commit; or a folder's absolute path, and nothing.
  std::string name, revision;
  /// Of the weights as they were loaded, and of all else that decides the features.
  std::string checksum;
  Index width;

 private:
  Card card_;
};

/// From a folder or a name on the Hugging Face hub, with config.json and model.safetensors: timm's ResNets
/// and ViTs, or transformers' ViT and DINOv2. The hub is asked only for what its cache lacks.
PretrainedEncoder load_encoder(const std::string& folder_or_name, const EncoderOptions& options = {});

/// The same bags as an encoder takes them: [K, 3, 224, 224], from 0 to 255. Each image is resized whole, and
/// grey is repeated. A window is spread over that range, and so is a bag whose numbers do not fit it.
Bags encoder_inputs(const Dataset& images);

/// The same bags, with features [K, width] in place of their images. Each bag's are kept as a file in
/// `folder`, which other runs may share, also at the same time. With no folder they are all in memory.
Bags encode_bags(const PretrainedEncoder& encoder, const Dataset& images, const std::filesystem::path& folder,
                 const std::function<void(double share_done)>& on_progress = nullptr);

/// Writes `folder`/ID.h5 for each bag, as CLAM and TRIDENT do, whole or not at all. A file that already has
/// those features is left alone. Returns how many it wrote.
Index extract_features(const PretrainedEncoder& encoder, const Dataset& images,
                       const std::filesystem::path& folder,
                       const std::function<void(double share_done)>& on_progress = nullptr);

/// One such file. `features` is a bag as `encode_bags` gave it; only then can `has_features` know it again.
void write_features(const std::filesystem::path& path, const Bag& features, const Details& details,
                    const PretrainedEncoder& encoder);
/// Whether the file has this encoder's features of these images, read in this way.
bool has_features(const std::filesystem::path& path, const PretrainedEncoder& encoder, const Bag& images,
                  const Imaging& imaging = {});

}  // namespace milgrad
