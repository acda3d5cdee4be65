#pragma once

#include <filesystem>

#include <milgrad/datasets/bag.hpp>
#include <milgrad/nn/mil/registry.hpp>

namespace milgrad {

/// A built-in network, with all that is needed to use it on new data.
struct TrainedModel {
  Architecture architecture;
  std::shared_ptr<MilModel> network;
  std::vector<std::string> classes = {"0", "1"};
  std::vector<std::string> feature_names = {};
  /// A PyTorch checkpoint does not tell its image size and, unless milgrad wrote it, how its inputs were
  /// scaled.
  bool from_pytorch = false, takes_raw_inputs = true;
  /// As in the Dataset that it was trained on.
  std::string task = "classification";
  Imaging imaging = {};

  /// Throws, with both sizes, unless the network takes instances of this shape.
  void require_input(const Shape& instance) const;
};

void save_model(const std::filesystem::path& path, const TrainedModel& model);

/// Reads a file of `save_model` or `export_pytorch`, or a PyTorch checkpoint with the same names.
TrainedModel load_model(const std::filesystem::path& path);

/// Writes the weights under the names of the paper's PyTorch code, with the normalisation folded into the
/// first layer. A model that has no such form is refused.
void export_pytorch(const std::filesystem::path& path, const TrainedModel& model);

namespace detail {
TrainedModel import_pytorch(const NamedTensors& tensors);
}

}  // namespace milgrad
