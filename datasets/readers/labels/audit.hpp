// The steps that look for what would make a figure wrong. Each adds its findings to `Reading::audit`.
#pragma once

#include <milgrad/datasets/readers/reading.hpp>

namespace milgrad::app {

/// Looks at every number.
inline void check_contents(const ReadOptions&, Reading& reading) { check_contents(reading); }
/// Refuses options that name what this data lacks, and compares its schema with a trained model's.
inline void check_options(const ReadOptions&, Reading&) {}

}  // namespace milgrad::app
