// Text for a terminal.
#pragma once

#include <milgrad/datasets/readers/cohort/dataset.hpp>

namespace milgrad::app {

/// Control characters, those that turn the writing's direction, and stray bytes are replaced, so that an id
/// cannot steer the terminal.
std::string printable(std::string_view text);
/// The rows as lines, with their cells in columns.
std::string aligned(const std::vector<std::vector<std::string>>& rows);
/// So many full blocks.
inline std::string blocks(Index count) { return fmt::format("{:█<{}}", "", std::max<Index>(count, 0)); }
/// A bag of grey images with values from 0 to 255, in Braille dots, with each one's name and weight.
std::string draw_bag(const Specimen& bag, const Prediction& prediction);

}  // namespace milgrad::app
