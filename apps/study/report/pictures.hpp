// Instances that are images, as HTML. With a `target`, their names are true labels, and that one is marked.
#pragma once

#include <milgrad/apps/study/report/colours.hpp>
#include <milgrad/datasets/readers/cohort/dataset.hpp>

namespace milgrad::app {

/// How many of the bag's pictures fit on its card.
Index most_pictures(const Specimen& bag);

/// The strongest for and against, each with its weight and contribution. A volume also gets a
/// strip of all its slices.
std::string pictures_of(const Specimen& bag, const Prediction& prediction, const ColourScale& scale,
                        const std::string& target);

/// A column for each of the heaviest instances, and a row of their weights for each epoch.
std::string weights_by_epoch(const Specimen& bag, const std::map<int, Prediction>& by_epoch,
                             const std::string& target);

}  // namespace milgrad::app
