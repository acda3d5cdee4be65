// The slides of a bag, and their tiles as a picture.
#pragma once

#include <milgrad/apps/study/report/colours.hpp>
#include <milgrad/datasets/readers/cohort/dataset.hpp>

namespace milgrad::app {

/// Instances [begin, end) of a bag.
struct Slide {
  std::string id;
  Index begin, end;
  /// One of `Details::tiled_images`, or none.
  std::function<Picture(Index most)> image = {};
};

/// Those that the bag was joined from, or else the bag itself.
std::vector<Slide> slides_of(const Specimen& bag);
/// The one that has instance k.
Slide slide_with(const Specimen& bag, Index k);

/// One slide of a bag with coordinates. A tile is the square of this side whose top left corner is (x, y).
struct Tiles {
  Tiles(const Specimen& bag, const Slide& slide, const Prediction& prediction);

  /// Of the box around the tiles, and transparent where there is none. Where tiles overlap, the strongest
  /// shows.
  std::string png(const ColourScale& scale, double most_pixels_a_side) const;
  /// Over the image that they were cut from.
  std::string png(const ColourScale& scale, Picture tissue) const;

  std::vector<double> xs, ys, evidence;
  double side;
};

/// Every nth pixel of [..., H, W], so that no side is longer than `most`.
Tensor thinned(const Tensor& images, Index most);
/// Rows of bytes from [..., C, H, W]. Colours from 0 to 255 stay as they are; others get the full range.
std::vector<unsigned char> as_pixels(const Tensor& images);

}  // namespace milgrad::app
