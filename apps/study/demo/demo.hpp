// The paper's experiment on MNIST-bags.
#pragma once

#include <milgrad/apps/study/report/outputs.hpp>
#include <milgrad/apps/study/run.hpp>
#include <milgrad/datasets/readers/sources/mnist.hpp>

namespace milgrad::app {

struct DemoOptions {
  /// Of the training bags. The test bags differ only in their number.
  MnistBagOptions bags = {};
  Index test_bags = 1000;
};

/// One cohort, with training bags of the training images and test bags of the test images; and its plan.
struct Demo {
  Demo(const Mnist& images, const DemoOptions& options, Settings settings,
       const std::optional<Trained<Model>>& start = {});

  Cohort cohort;
  Plan plan;
  Presentation presentation;
  std::string notice;
};

/// Its page also shows how the attention sharpens, and links the graph of one backward pass.
Shown run_demo(Demo demo, Store& store);

/// Methods by bag length by number of training bags. A list that is empty has its usual values.
struct GridOptions {
  bool full = false;
  int seeds = 5, epochs = 20;
  std::vector<std::string> models = {};
  std::vector<Index> lengths = {}, bag_counts = {};
};

inline const std::vector<std::string> papers_models = {"attention", "gated_attention", "max",
                                                       "mean",      "instance_max",    "instance_mean"};

Shown run_grid(const Mnist& images, const DemoOptions& demo, const GridOptions& grid, std::uint64_t seed,
               Store& store);

/// "MNIST", "Fashion-MNIST" and so on.
std::string title_of(const Mnist& images);

}  // namespace milgrad::app
