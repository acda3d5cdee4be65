// Pretrained encoders in a plan.
#pragma once

#include <milgrad/apps/study/plan.hpp>
#include <milgrad/datasets/readers/encoders/pretrained.hpp>
#include <milgrad/datasets/readers/read.hpp>

namespace milgrad {

/// The folder or the hub's name that these settings ask for, by their encoder or their recipe; or nothing.
std::string pretrained_encoder_in(const Settings& settings);
/// Whether the settings leave it open, and the data are grey or colour images of 96 pixels a side or more.
bool is_pretrained_by_default(const Settings& settings, const Dataset& data);
/// Where the settings ask for a pretrained encoder, or leave it open, large images are read for one.
ReadOptions reading_for_encoder(const Settings& settings, ReadOptions options);

/// If `wanted` has a checksum, an encoder with other weights is refused.
Extractor load_extractor(const EncoderId& wanted, EncoderOptions options = {},
                         const std::function<void(double share_done)>& on_progress = nullptr);

/// `make_recipe`, for the features that the extractor will give of these images.
Recipe make_recipe(const Extractor& extractor, const Dataset& images, Settings settings = {},
                   const std::optional<Trained<Model>>& start = {});

}  // namespace milgrad
