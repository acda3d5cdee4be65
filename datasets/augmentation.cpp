#include <milgrad/datasets/augmentation.hpp>

#include <numbers>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/indexing.hpp>
#include <milgrad/tensor/random.hpp>
#include <milgrad/tensor/reduce.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad {
namespace {

struct Point {
  float x, y;
};

/// Pixel (x, y) of the new image looks at origin + x across + y down in the old one.
struct AffineMap {
  Point origin, across, down;
};

AffineMap random_map(const Distortion& limits, double height, double width, Random& random) {
  const auto within = [&](double limit) { return random.uniform(-limit, limit); };
  const double turns = limits.quarter_turns ? double(random.below(4)) : 0;
  const double sign = limits.mirror && random.below(2) == 1 ? -1 : 1;
  const double angle = (90 * turns + within(limits.degrees)) * std::numbers::pi / 180,
               shear = within(limits.shear);
  const double scale_x = sign * (1 + within(limits.scale)), scale_y = 1 + within(limits.scale);
  const double cos = std::cos(angle), sin = std::sin(angle), centre_x = (width - 1) / 2,
               centre_y = (height - 1) / 2;
  const Point across = {float(cos * scale_x), float(sin * scale_x)};
  const Point down = {float((cos * shear - sin) * scale_y), float((sin * shear + cos) * scale_y)};
  const Point origin = {
      float(centre_x + width * within(limits.shift) - centre_x * across.x - centre_y * down.x),
      float(centre_y + height * within(limits.shift) - centre_x * across.y - centre_y * down.y)};
  return {origin, across, down};
}

float between(float a, float b, float part) { return a + (b - a) * part; }

/// Writes one pixel of each channel, from the four old pixels around `at`.
void bilinear(const float* image, Index channels, Index height, Index width, Point at, float* pixel) {
  const float x = std::min(std::max(at.x, 0.0F), float(width - 1)),
              y = std::min(std::max(at.y, 0.0F), float(height - 1));
  const Index left = std::min(Index(x), width - 2), top = std::min(Index(y), height - 2);
  const float *corner = image + top * width + left, across = x - float(left), down = y - float(top);
  for (Index c = 0; c < channels; ++c, corner += height * width, pixel += height * width)
    *pixel = between(between(corner[0], corner[1], across), between(corner[width], corner[width + 1], across),
                     down);
}

}  // namespace

Tensor distort(const Tensor& images, const Distortion& limits) {
  require(images.rank() == 4 && std::min(images.size(2), images.size(3)) >= 2,
          "distort: needs images [K, C, H, W] of at least 2x2, not {}", images.shape());
  const Index channels = images.size(1), height = images.size(2), width = images.size(3);
  std::vector<AffineMap> maps(images.size(0));
  for (AffineMap& one : maps) one = random_map(limits, double(height), double(width), generator());

  const Tensor source = images.contiguous();
  Tensor result = Tensor::empty(images.shape());
  const float* from = source.data<float>();
  float* to = result.mutable_data<float>();
  kernels::parallel_for(images.size(0), 1, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      const AffineMap m = maps[k];
      const Index start = k * channels * height * width;
      for (Index y = 0; y < height; ++y) {
        for (Index x = 0; x < width; ++x) {
          const Point at = {m.origin.x + float(x) * m.across.x + float(y) * m.down.x,
                            m.origin.y + float(x) * m.across.y + float(y) * m.down.y};
          bilinear(from + start, channels, height, width, at, to + start + y * width + x);
        }
      }
    }
  });
  if (limits.stain == 0) return result;
  const Tensor centred = result - mean(result, {0, 2, 3}, true),
               deviation = sqrt(mean(centred * centred, {0, 2, 3}, true));
  const Tensor contrast = limits.stain * randn(deviation.shape()),
               brightness = limits.stain * randn(deviation.shape());
  return result + contrast * centred + brightness * deviation;
}

/// Each instance is taken with the chance (still wanted) / (still to come): all subsets are equally likely.
/// Images are read one by one. A row of features is too short for that to pay.
Bag detail::draw_instances(const Bag& bag, Index count) {
  Index to_come = bag.size();
  const auto is_drawn = [&] {
    const bool is_taken = generator().below(to_come) < count;
    --to_come;
    if (is_taken) --count;
    return is_taken;
  };
  std::vector<Tensor> drawn;
  if (bag.shape.rank() == 4) {
    for (Index k = 0; k < bag.size(); ++k) {
      if (is_drawn()) drawn.push_back(bag.read(k, k + 1));
    }
  } else {
    for_each_chunk(bag, [&](const Tensor& chunk) {
      std::vector<double> rows;
      for (Index row = 0; row < chunk.size(0); ++row) {
        if (is_drawn()) rows.push_back(double(row));
      }
      if (!rows.empty())
        drawn.push_back(index_select(chunk, 0, Tensor::from({std::ssize(rows)}, rows, DType::float64)));
    });
  }
  Bag result(bag.id, concat(drawn), bag.label);
  result.target = bag.target;
  return result;
}

detail::Augmenter::Augmenter(const Bags& bags, const Augmentation& options) : bags_(bags), options_(options) {
  for (const Bag& bag : bags) {
    for (Index k = 0; options.redraw_negatives && bag.label == 0 && k < bag.size(); ++k)
      negatives_.emplace_back(&bag, k);
  }
}

Bag detail::Augmenter::operator()(Index i, Index most) const {
  Bag bag;
  bag.id = bags_[i].id;
  bag.target = bags_[i].target;
  bag.label = bags_[i].label;
  bag.shape = bags_[i].shape;
  bag.read = std::cref(bags_[i].read);
  if (options_.redraw_negatives && bag.label == 0) {
    bag.read = [this](Index begin, Index end) {
      std::vector<Tensor> instances(end - begin);
      for (Tensor& instance : instances) {
        const auto [source, k] = negatives_[generator().below(std::ssize(negatives_))];
        instance = source->read(k, k + 1);
      }
      return concat(instances);
    };
  }
  if (most > 0 && bag.size() > most) bag = draw_instances(bag, most);
  if (options_.distortion != Distortion()) {
    bag.read = [this, read = bag.read](Index begin, Index end) {
      return distort(read(begin, end), options_.distortion);
    };
  }
  return bag;
}

}  // namespace milgrad
