// How instances are made from files. A model remembers it, so that new data is read in the same way.
#pragma once

#include <map>

#include <milgrad/tensor/shape.hpp>

namespace milgrad {

struct Imaging {
  /// Images become so many pixels a side; 0 leaves them as they are.
  Index resize = 0;
  /// A CT window, in Hounsfield units; none if the width is 0.
  double window_centre = 0, window_width = 0;
  /// Each image file is a bag of tiles of this side, without the blank ones; 0 if it is one instance.
  Index tile = 0;
  /// Resizing fills the square. Otherwise it keeps the proportions, and adds a dark margin.
  bool stretch = false;
  /// As in Ilse et al., a tile that is three quarters white is blank too.
  bool drops_white_tiles = false;
  /// No tag turns an image, a channel past the grey or the colours is dropped, and voxels keep their size.
  bool as_stored = false;

  // The readers find these in the training's data.
  /// Each image file is a bag, though it is not tiled.
  bool each_image_is_a_bag = false;
  /// Of a volume's slices, in millimetres: down and across. 0 without volumes.
  std::array<double, 2> voxel_size = {}, field_of_view = {};
  /// What the feature files say of themselves, such as their "encoder".
  std::map<std::string, std::string> made_with = {};
  /// The above are a trained model's, so the readers choose none of them anew. It is not stored.
  bool is_of_model = false;

  /// Calls visit(name, field) for each field that is stored.
  template <class Visit>
  void fields(Visit&& visit) {
    visit("resize", resize);
    visit("window_centre", window_centre);
    visit("window_width", window_width);
    visit("tile", tile);
    visit("stretch", stretch);
    visit("drops_white_tiles", drops_white_tiles);
    visit("as_stored", as_stored);
    visit("each_image_is_a_bag", each_image_is_a_bag);
    visit("voxel_size", voxel_size);
    visit("field_of_view", field_of_view);
    visit("made_with", made_with);
  }

  /// The values of the fields that a file of formats 1 to 3 lacks.
  static Imaging of_older_models() { return {.stretch = true, .drops_white_tiles = true, .as_stored = true}; }

  bool operator==(const Imaging&) const = default;
};

/// How to read data for a model. `given` may set what the model leaves open; a contradiction is an Error.
Imaging imaging_for_model(const Imaging& trained, const Imaging& given = {});

}  // namespace milgrad
