#include <milgrad/datasets/readers/sources/drawn_digits.hpp>

#include <cmath>

#include <milgrad/tensor/random.hpp>

milgrad::LabelledImages milgrad::app::draw_digits(Index count, std::uint64_t seed) {
  // The pen's way through each digit. A point is two figures: x from 0 to 4, and y from 0 at the top to 8.
  constexpr std::array<std::string_view, 10> paths = {
      "10 30 42 46 38 18 06 02 10", "11 20 28",          "01 20 41 43 08 48",
      "00 30 42 14 45 47 28 07",    "20 05 45 35 32 38", "40 10 03 33 46 28 07",
      "30 12 05 07 28 47 45 24 05", "00 40 24 18",       "20 02 46 28 06 42 20",
      "43 24 03 01 20 41 43 38"};
  constexpr int side = 28;
  Random random(seed);
  std::vector<std::uint8_t> pixels(count * side * side);
  std::vector<int> labels;
  for (Index image = 0; image < count; ++image) {
    const std::string_view path = paths[labels.emplace_back(image % 10)];
    const double width = random.uniform(1.8, 3.2), slant = random.normal(0, 0.5),
                 centre = random.normal(13.5, 1);
    double x = 0, y = 0;
    for (std::size_t i = 0; i < path.size(); i += 3) {
      const double across = random.normal(path[i] - '2', 0.4), down = random.normal(path[i + 1] - '4', 0.4);
      const double to_x = centre + width * across + slant * down, to_y = 13.5 + 2.2 * down;
      for (int steps = i == 0 ? 1 : 1 + int(std::hypot(to_x - x, to_y - y)); steps > 0; --steps) {
        x += (to_x - x) / steps;
        y += (to_y - y) / steps;
        const Index row = image * side + std::clamp(int(y), 0, side - 2),
                    column = std::clamp(int(x), 0, side - 2);
        for (const int offset : {0, 1, side, side + 1})
          pixels[row * side + column + offset] = 255;  // a 2 x 2 nib
      }
    }
  }
  return {side, side, std::make_shared<std::vector<std::uint8_t>>(std::move(pixels)), labels};
}
