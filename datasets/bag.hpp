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
  /// An index into the dataset's classes. Of two classes, 1 is the positive one.
  int label = unlabelled;
  /// In place of a label, for other tasks: {value} for regression, {time, event} for survival.
  std::vector<double> target;
  /// The bag's other cells in its sheet, such as its site, by the column's name.
  std::map<std::string, std::string> columns;
  /// Bags of one group always stay on the same side of a split: those of a patient or a site, or duplicates.
  /// Empty for a bag on its own.
  std::string group;
  /// As it was first written. Empty if it is not known.
  std::string patient;
  /// [K, features] or [K, channels, height, width]
  Shape shape;
  /// Instances [begin, end). It may be called from several threads at once.
  std::function<Tensor(Index begin, Index end)> read;
  /// If set, training calls it a step before it reads the bag, so that the disk can work meanwhile.
  std::function<void()> read_ahead;

  // What is known of each instance, if anything. Training uses none of it.
  Tensor coordinates;  // [K, 2]
  std::vector<std::string> instance_names;
  /// The side of a tile, in the units of the coordinates; 0 if it is not known.
  double tile_size = 0;
  /// Those units are the slide's pixels at level 0, unless the file has micrometres and no size of a pixel.
  bool in_micrometres = false;
  /// For a bag that was joined from several, the id and the size of each, in order.
  std::vector<std::pair<std::string, Index>> parts;
  /// 1, 0, or -1 where it is not known. They only score the attention.
  std::vector<int> instance_labels;
  /// The file that the tiles were cut from; for a joined bag, that of each part.
  std::vector<std::string> tiled_images;
};

using Bags = std::vector<Bag>;

/// How images were made from the files. A model remembers it, so that new data is read in the same way.
struct Imaging {
  /// Images become so many pixels a side; 0 leaves them as they are.
  Index resize = 0;
  /// A CT window, in Hounsfield units; none if the width is 0.
  double window_centre = 0, window_width = 0;
  /// Each image file is a bag of tiles of this side, without the blank ones; 0 if it is one instance.
  Index tile = 0;
  /// Resizing fills the square. Otherwise it keeps the proportions, and adds a dark margin.
  bool stretch = false;
  bool operator==(const Imaging&) const = default;
};

/// The form of a task's labels: a class in `Bag::label`, or {value} or {time, event} in `Bag::target`.
enum class Outcome { classes, value, time_and_event };
/// Of the task with this name. A name that was never registered is taken to have a value.
Outcome outcome_of(const std::string& task);

/// What the columns were taken to mean. A model remembers it, so that new data is read in the same way.
struct Schema {
  struct Column {
    /// "bag", "label", "time", "event", "censored", "patient" or "group"
    std::string role;
    /// `name` is the position from 1 where the file has no header. A model file does not keep `file`.
    std::string name, file = {};
  };
  std::vector<Column> columns = {};
  /// As in ReadOptions.
  std::string level = "bag", group_pattern = {};
  std::vector<std::string> merged_classes = {};
};

struct Dataset {
  Bags bags;
  std::vector<std::string> classes = {"0", "1"};
  /// A table's feature columns; empty where the features have no names.
  std::vector<std::string> feature_names = {};
  /// What the labels mean: "classification", "regression", "survival", or a task that you have registered.
  std::string task = "classification";
  Imaging imaging = {};
  /// What a `Bag::group` is, for messages: "patient", a column's name such as "site", or just "group".
  std::string group_noun = "patient";
  Schema schema = {};

  Outcome outcome() const { return outcome_of(task); }
  bool has_classes() const { return outcome() == Outcome::classes; }
};

std::vector<int> labels_of(const Bags& bags);

namespace detail {

/// By the name of each task. `register_task` adds to it.
std::map<std::string, Outcome>& outcomes();

/// For a message: "image 'a.png'", "the tile at 32, 64" or "slice 3 (from 0)".
std::string name_of_image(const Bag& bag, Index k);

/// Calls visit(instances) on the whole bag, some megabytes at a time.
void for_each_chunk(const Bag& bag, const std::function<void(const Tensor&)>& visit);

}  // namespace detail
}  // namespace milgrad
