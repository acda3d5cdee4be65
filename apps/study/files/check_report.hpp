#pragma once

#include <milgrad/apps/study/report/outputs.hpp>
#include <milgrad/datasets/readers/read.hpp>

namespace milgrad::app {

/// The text fits one screen, and the JSON has the full lists.
Shown write_check(Store& store, const DataCheck& check);

}  // namespace milgrad::app
