#pragma once

#include <functional>

#include <milgrad/tensor/tensor.hpp>

namespace milgrad {

/// Instances with one label. They are read on demand: from memory, from a file, or made up anew.
struct Bag {
  static constexpr int unlabelled = -1;

  Bag() = default;
  /// A bag in memory.  instances: [K, ...]
  Bag(std::string name, const Tensor& instances, int class_index);

  Index size() const { return shape[0]; }
  Shape instance_shape() const { return shape.without(0); }
  Tensor instances() const { return read(0, size()); }

  std::string id;
  /// An index into the classes. Of two classes, 1 is the positive one.
  int label = unlabelled;
  /// In place of a label, for other tasks: {value} for regression, {time, event} for survival.
  std::vector<double> target;
  /// Bags of one group always stay on the same side of a split.
  /// Empty for a bag on its own.
  std::string group;
  /// [K, features] or [K, channels, height, width]
  Shape shape;
  /// Instances [begin, end). It may be called from several threads at once.
  std::function<Tensor(Index begin, Index end)> read;
  /// If set, training calls it a step before it reads the bag, so that the disk can work meanwhile.
  std::function<void()> read_ahead;
};

using Bags = std::vector<Bag>;

std::vector<int> labels_of(const Bags& bags);

/// Calls visit(instances) on the whole bag, some megabytes at a time.
void for_each_chunk(const Bag& bag, const std::function<void(const Tensor&)>& visit);

}  // namespace milgrad
