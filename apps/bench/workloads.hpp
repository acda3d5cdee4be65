// Times the real training loop, or the real `predict`, on the workloads of docs/performance.md.
#pragma once

#include <milgrad/apps/study/report/outputs.hpp>
#include <milgrad/datasets/readers/sources/mnist.hpp>

namespace milgrad::app {

struct Bench {
  std::string workload;
  /// Every hidden layer is so many times as wide.
  double widths = 1;
  std::uint64_t seed = 1;
  MnistOptions mnist = {};
};

extern const std::vector<std::string> workload_names;

Shown run_bench(const Bench& bench, Store& store);

}  // namespace milgrad::app
