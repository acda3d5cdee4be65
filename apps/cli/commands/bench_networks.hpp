// Networks such as users write, for `milgrad bench`. apps/peers/time_network.py has their twins.
#pragma once

#include <optional>

#include <milgrad/nn/layers.hpp>

namespace milgrad::app {

struct BenchNetwork {
  Sequential layers;  // to 10 classes
  Shape batch;
  int steps_in_a_pass;
};

/// Nothing, if the name is that of another workload.
std::optional<BenchNetwork> bench_network(const std::string& name);

}  // namespace milgrad::app
