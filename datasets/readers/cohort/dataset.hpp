// Bags, and beside them all that a study knows of them and training does not need.
#pragma once

#include <milgrad/datasets/readers/cohort/imaging.hpp>
#include <milgrad/nn/tasks/task.hpp>

namespace milgrad {

/// Every `step`th pixel of an image, to be shown: rows of red, green and blue bytes.
struct Picture {
  Index width = 0, step = 1;
  std::vector<unsigned char> pixels = {};
};

/// Whose a bag is, and where its instances come from.
struct Details {
  /// As it was first written. Empty if it is not known.
  std::string patient;
  /// The bag's other cells in its sheet, such as its site, by the column's name.
  std::map<std::string, std::string> columns;

  Tensor coordinates;  // [K, 2]
  std::vector<std::string> instance_names;
  /// The side of a tile, in the units of the coordinates; 0 if it is not known.
  double tile_size = 0;
  /// Those units are the slide's pixels at level 0, unless the file has micrometres and no size of a pixel.
  bool in_micrometres = false;
  /// For a bag that was joined from several, the id and the size of each, in order.
  std::vector<std::pair<std::string, Index>> parts;
  /// The `unordered_hash` of each of those.
  std::vector<std::uint64_t> part_hashes;
  /// 1, 0, or -1 where it is not known. They only score the attention.
  std::vector<int> instance_labels;
  /// Gives the image that the tiles were cut from, with no side above `most`. A joined bag has one a part.
  std::vector<std::function<Picture(Index most)>> tiled_images;
};

/// A bag with its details.
struct Specimen : Bag, Details {
  using Bag::Bag;
  Specimen(Bag bag, Details details = {}) : Bag(std::move(bag)), Details(std::move(details)) {}
};

using Specimens = std::vector<Specimen>;

inline Bags bags_of(const Specimens& specimens) { return {specimens.begin(), specimens.end()}; }

/// What the columns were taken to mean. A model remembers it, so that new data is read in the same way.
struct Schema {
  struct Column {
    /// "bag", "label", "time", "event", "censored", "patient", "group", "site" or "split"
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
  /// By the bag's id, so that they still hold after `bags` has been cut or shuffled.
  std::map<std::string, Details> details = {};

  Outcome outcome() const { return outcome_of(task); }
  bool has_classes() const { return outcome() == Outcome::classes; }

  /// Empty ones for a bag that has none.
  const Details& about(const Bag& bag) const;
  Specimen specimen(std::size_t i) const { return {bags.at(i), about(bags.at(i))}; }
  Specimens specimens() const;
  /// Replaces the bags and their details.
  void assign(const Specimens& specimens);
  /// The same data, with only the bags at these positions.
  Dataset subset(const std::vector<Index>& positions) const;
};

inline std::shared_ptr<const Task> task_of(const Dataset& data) { return make_task(data.task, data.classes); }

namespace app {

/// For a message: "image 'a.png'", "the tile at 32, 64" or "slice 3 (from 0)".
std::string name_of_image(const Details& bag, Index k);

}  // namespace app
}  // namespace milgrad
