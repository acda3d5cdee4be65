// The slides of a bag, and their tiles as a picture.
#pragma once

#include <milgrad/apps/study/report/colours.hpp>
#include <milgrad/datasets/bag.hpp>

namespace milgrad::app {

/// Instances [begin, end) of a bag.
struct Slide {
  std::string id;
  Index begin, end;
};

/// Those that the bag was joined from, or else the bag itself.
std::vector<Slide> slides_of(const Bag& bag);
/// The one that has instance k.
Slide slide_with(const Bag& bag, Index k);

/// One slide of a bag with coordinates. A tile is the square of this side whose top left corner is (x, y).
struct Tiles {
  Tiles(const Bag& bag, const Slide& slide, const Prediction& prediction);

  /// Of the box around the tiles, transparent where there is none. Where tiles overlap, the strongest shows.
  std::string png(const ColourScale& scale, double most_pixels_a_side) const;

  std::vector<double> xs, ys, evidence;
  double side;
};

}  // namespace milgrad::app
