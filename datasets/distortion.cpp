#include <milgrad/datasets/distortion.hpp>

#include <cmath>
#include <numbers>

#include <milgrad/tensor/kernels/threads.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad {
namespace {

/// A coarse grid over the new image, which says where in the old one each knot looks. Between knots it is
/// interpolated, so an affine map is exact, and a random nudge to each knot is a smooth elastic distortion.
constexpr Index knots = 4;
struct Point {
  float x, y;
};
using Grid = std::array<std::array<Point, knots>, knots>;

Grid random_grid(const Distortion& limits, double height, double width, Random& random) {
  const auto within = [&](double limit) { return random.uniform(-limit, limit); };
  const double angle = within(limits.degrees) * std::numbers::pi / 180, shear = within(limits.shear);
  const double scale_x = 1 + within(limits.scale), scale_y = 1 + within(limits.scale);
  const double shift_x = within(limits.shift), shift_y = within(limits.shift);
  const double cos = std::cos(angle), sin = std::sin(angle);
  Grid grid;
  for (Index i = 0; i < knots; ++i) {
    for (Index j = 0; j < knots; ++j) {
      const double y = (double(i) / (knots - 1) - 0.5) * (height - 1) * scale_y;
      const double x = (double(j) / (knots - 1) - 0.5) * (width - 1) * scale_x + shear * y;
      grid[i][j].x = float(cos * x - sin * y + (width - 1) / 2 + width * (shift_x + within(limits.elastic)));
      grid[i][j].y =
          float(sin * x + cos * y + (height - 1) / 2 + height * (shift_y + within(limits.elastic)));
    }
  }
  return grid;
}

float between(float a, float b, float part) { return a + (b - a) * part; }
Point between(Point a, Point b, float part) { return {between(a.x, b.x, part), between(a.y, b.y, part)}; }

/// For each pixel along a side, the knot before it and how far on it lies.
std::vector<std::pair<Index, float>> knots_along(Index side) {
  std::vector<std::pair<Index, float>> places;
  for (Index i = 0; i < side; ++i) {
    const double place = double(i) * (knots - 1) / double(side - 1);
    const Index knot = std::min(Index(place), knots - 2);
    places.emplace_back(knot, float(place - double(knot)));
  }
  return places;
}

float bilinear(const float* plane, Index height, Index width, Point at) {
  const float x = std::min(std::max(at.x, 0.0F), float(width - 1)),
              y = std::min(std::max(at.y, 0.0F), float(height - 1));
  const Index left = std::min(Index(x), width - 2), top = std::min(Index(y), height - 2);
  const float *corner = plane + top * width + left, across = x - float(left);
  return between(between(corner[0], corner[1], across), between(corner[width], corner[width + 1], across),
                 y - float(top));
}

}  // namespace

Tensor distort(const Tensor& images, const Distortion& limits) {
  require(images.rank() == 4 && std::min(images.size(2), images.size(3)) >= 2,
          "distort: needs images [K, C, H, W] of at least 2x2, not {}", images.shape());
  const Index channels = images.size(1), height = images.size(2), width = images.size(3);
  std::vector<Grid> grids(images.size(0));
  for (Grid& grid : grids) grid = random_grid(limits, double(height), double(width), generator());
  const auto rows = knots_along(height), columns = knots_along(width);

  const Tensor source = images.contiguous();
  Tensor result = Tensor::empty(images.shape());
  const float* from = source.data<float>();
  float* to = result.mutable_data<float>();
  kernels::parallel_for(images.size(0) * channels, 1, [&](Index begin, Index end) {
    for (Index plane = begin; plane < end; ++plane) {
      const Grid& grid = grids[plane / channels];
      float* pixel = to + plane * height * width;
      for (const auto& [i, down] : rows) {
        std::array<Point, knots> line;
        for (Index j = 0; j < knots; ++j) line[j] = between(grid[i][j], grid[i + 1][j], down);
        for (const auto& [j, across] : columns) {
          *pixel++ =
              bilinear(from + plane * height * width, height, width, between(line[j], line[j + 1], across));
        }
      }
    }
  });
  return result;
}

}  // namespace milgrad
