#pragma once

#include <milgrad/apps/study/report/colours.hpp>
#include <milgrad/datasets/readers/cohort/dataset.hpp>

namespace milgrad::app {

/// The label, if there is one, and the prediction.
std::vector<std::string> outcome_facts(const Dataset& data, const Specimen& bag,
                                       const Prediction& prediction);

/// One of the data's bags, with its verdict and its strongest instances: pictures for images, a table for
/// features, and a heat map for each slide with coordinates. With a `target`, the instances' names are true
/// labels, and that one is marked.
std::string bag_card(const Dataset& data, const Specimen& bag, const Prediction& prediction,
                     const ColourScale& scale, const std::string& target);

/// What the cards' colours mean, as a card.
std::string colour_key(const Dataset& data, const ColourScale& scale);

}  // namespace milgrad::app
