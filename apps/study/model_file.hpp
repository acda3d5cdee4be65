#pragma once

#include <milgrad/apps/study/provenance.hpp>

namespace milgrad {

namespace app {
void require_input(const Architecture& architecture, bool from_pytorch, const Shape& instance);
}

/// Where a model comes from.
struct Origin {
  /// The run's id and, of a cross-validation, which of its folds this is, from 1.
  std::string run = {};
  Index fold = 0, folds = 0;
  /// A model that was saved during its training is not finished, and has no calibration yet.
  bool is_finished = true, awaits_calibration = false;
  bool operator==(const Origin&) const = default;
};

/// The frozen, pretrained encoder whose features a model takes. The name is empty if there is none.
struct EncoderId {
  std::string name = {}, revision = {}, checksum = {};
};

/// A registered network, with all that is needed to use it on new data.
template <class Network>
struct Trained {
  Architecture architecture;
  std::shared_ptr<Network> network;
  std::vector<std::string> classes = {"0", "1"};
  std::vector<std::string> feature_names = {};
  /// A PyTorch checkpoint does not tell its image size nor, unless milgrad wrote it, its inputs' scaling.
  bool from_pytorch = false, takes_raw_inputs = true;
  /// As in the Dataset that it was trained on.
  std::string task = "classification";
  Imaging imaging = {};
  /// If the network is an Ensemble, each member's; `architecture` is then the first one's.
  std::vector<Architecture> members = {};
  Provenance provenance = {};
  Origin origin = {};
  Schema schema = {};
  EncoderId encoder = {};

  /// Throws, with both sizes, unless the network takes instances of this shape.
  void require_input(const Shape& instance) const {
    app::require_input(architecture, from_pytorch, instance);
  }

  /// The same, with the network as another type. It is null if it is none of that.
  template <class Other>
  Trained<Other> as() const {
    return {architecture, std::dynamic_pointer_cast<Other>(network),
            classes,      feature_names,
            from_pytorch, takes_raw_inputs,
            task,         imaging,
            members,      provenance,
            origin,       schema,
            encoder};
  }
};

/// Refuses a network that is not the one that its architecture builds, since `load_trained` would build that.
/// The file holds nothing of a patient: of the provenance, it has only the ranges.
void save_trained(const std::filesystem::path& path, const Trained<Model>& model);
/// Reads a file of `save_trained` or `export_pytorch`, or a PyTorch checkpoint with the same names.
Trained<Model> load_trained(const std::filesystem::path& path);

/// The mean of models of one task and one input, with the first one's description.
Trained<Model> mean_of_models(const std::vector<Trained<Model>>& models);

/// For `TrainOptions::on_checkpoint` and `resume_from`.
void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);
Checkpoint load_checkpoint(const std::filesystem::path& path);

/// Writes the weights under the names of the paper's PyTorch code, with the normalisation folded into the
/// first layer and the calibration into the last. A model that has no such form is refused.
void export_pytorch(const std::filesystem::path& path, const Trained<MilModel>& model);
/// That code now calls the gated network's last attention layer `attention_w`, not `attention_weights`.
void export_pytorch_as(const std::filesystem::path& path, const Trained<MilModel>& model,
                       const std::string& gated_name);

namespace app {

/// Its provenance or, if it has none, what its scaling tells of its training.
Provenance ranges_of(const Trained<Model>& model);
Trained<Model> import_pytorch(const Safetensors& file);
/// Throws unless the description builds a network that computes what this one does.
void require_described(const Trained<Model>& model);

}  // namespace app
}  // namespace milgrad
