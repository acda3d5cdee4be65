// What a stored fold or checkpoint was made from. It is used again only for the same data, model and options.
#pragma once

#include <milgrad/datasets/splits.hpp>
#include <milgrad/nn/training/fit.hpp>
#include <milgrad/tensor/io/safetensors.hpp>

namespace milgrad::detail {

struct Fingerprint {
  /// Each under the name that a message gives it.
  std::map<std::string, std::string> facts = {};
  /// What the model, and a user's optimiser or schedule, do. Code cannot be compared, and these numbers can,
  /// within the rounding that differs between machines.
  std::vector<double> behaviour = {};

  /// Reads all the bags.
  void add_data(const Bags& bags);
  void add_options(const TrainOptions& options);
  /// Tries the model, as it is now, on the first bag.
  void add_model(Model& model, const Bags& bags, const TrainOptions& options);
  /// The same for a model that is thrown away. It first gets a scaling, as training would give it one.
  void add_new_model(Model& model, const Bags& bags, const TrainOptions& options);

  void write_to(Safetensors& file) const;
  /// Of what both have: a file of format version 1 has nothing.
  void require_same_as(const Safetensors& file) const;
};

/// Of the roles in each fold of each repeat.
std::string fingerprint_of(const std::vector<std::vector<Fold>>& splits);

}  // namespace milgrad::detail
