// Models on the Hugging Face hub, in the cache that its Python client keeps too:
//   models--OWNER--NAME/blobs/ETAG               a file's bytes
//   models--OWNER--NAME/snapshots/COMMIT/FILE    a link to them
//   models--OWNER--NAME/refs/main                the commit of a branch or a tag
#pragma once

#include <milgrad/datasets/readers/encoders/pretrained.hpp>

namespace milgrad::app {

/// Whether it has the form OWNER/NAME.
bool is_hub_name(const std::string& name);

/// The files of one commit. The hub is asked only for what the cache lacks, so a model never changes unasked.
class HubModel {
 public:
  HubModel(std::string name, EncoderOptions options);

  /// Its path in the cache. It is downloaded first if need be, whole or not at all.
  std::filesystem::path file(const std::string& file_name);
  /// Known once a file has been asked for.
  const std::string& commit() const { return commit_; }

 private:
  void download_file(const std::string& file_name);

  std::string name_, commit_;
  EncoderOptions options_;
  std::filesystem::path folder_;
};

/// How to get a model.safetensors from a model that has none.
inline constexpr std::string_view conversion_advice =
    "If the model has only a pytorch_model.bin, convert that in a folder beside its config.json, with "
    "safetensors.torch.save_file(torch.load('pytorch_model.bin'), 'model.safetensors'), and give that folder";

}  // namespace milgrad::app
