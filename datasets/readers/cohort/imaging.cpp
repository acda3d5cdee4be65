#include <milgrad/datasets/readers/cohort/imaging.hpp>

#include <milgrad/datasets/readers/cohort/option_name.hpp>

namespace milgrad {

Imaging imaging_for_model(const Imaging& trained, const Imaging& given) {
  Imaging imaging = trained;
  imaging.is_of_model = true;
  if (trained.resize == 0) {
    imaging.resize = given.resize;
    imaging.stretch = trained.stretch || given.stretch;
  }
  if (trained.tile == 0) imaging.tile = given.tile;
  if (trained.window_width == 0) {
    imaging.window_centre = given.window_centre;
    imaging.window_width = given.window_width;
  }
  require(given.resize == 0 || given.resize == imaging.resize, "the model was trained with {} {}",
          app::OptionName{"Imaging::resize"}, trained.resize);
  require(given.tile == 0 || given.tile == imaging.tile, "the model was trained with {} {}",
          app::OptionName{"Imaging::tile"}, trained.tile);
  require(!given.stretch || imaging.stretch, "the model was trained without {}",
          app::OptionName{"Imaging::stretch"});
  require(given.window_width == 0 ||
              (given.window_centre == imaging.window_centre && given.window_width == imaging.window_width),
          "the model was trained with {} {},{}", app::OptionName{"Imaging::window_width"},
          trained.window_centre, trained.window_width);
  return imaging;
}

}  // namespace milgrad
