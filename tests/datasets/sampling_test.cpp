#include <milgrad/tests/application.hpp>

#include <numeric>
#include <set>

namespace {

/// Images of one pixel, whose value is their label.
LabelledImages digits() {
  const std::vector<std::uint8_t> values = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  return {1, 1, std::make_shared<std::vector<std::uint8_t>>(values), {values.begin(), values.end()}};
}

}  // namespace

TEST_CASE("the balanced sampler gives half and half, with targets at their natural rate") {
  const bool balanced = GENERATE(true, false);
  double positives = 0, targets = 0, instances = 0;
  for (const Bag& bag : make_mnist_bags(
           digits(),
           {.count = 1000, .target = 3, .mean_length = 50, .length_deviation = 10, .balanced = balanced})) {
    const Values pixels = bag.instances().to_vector();
    const auto threes = std::count(pixels.begin(), pixels.end(), 3);
    REQUIRE(bag.label == int(threes > 0));
    positives += bag.label;
    targets += double(threes);
    instances += double(bag.label * bag.size());
  }
  CHECK((balanced ? positives == 500 : positives > 980));
  CHECK(std::abs(targets / instances - 0.1) < 0.005);
  CHECK(std::abs(instances / positives - 49.5) < 1);
}

TEST_CASE("a bag has at least one instance, and the target must exist") {
  for (const Bag& bag : make_mnist_bags(digits(), {.mean_length = 1, .length_deviation = 3}))
    REQUIRE(bag.size() >= 1);
  CHECK_THROWS_WITH(make_mnist_bags(digits(), {.target = 11}), "no image has the target label 11");
}

TEST_CASE("a distortion moves each image in its own way, within its limits") {
  const Tensor x = randn({2, 3, 9, 12});
  CHECK(distance(distort(x, {}), x) < 1e-4);
  Values ramp(20);
  std::iota(ramp.begin(), ramp.end(), 0);
  const Tensor moved = distort(broadcast_to(vector_of(ramp), {100, 1, 20, 20}), {.shift = 0.1});
  const Tensor shifts = slice(slice(moved, 3, 10, 11), 2, 10, 11) - 10;
  CHECK(std::abs(max(shifts).item() - 1.9) < 0.11);
  CHECK(std::abs(max(-shifts).item() - 1.9) < 0.11);
}

TEST_CASE("negative bags are redrawn from negative bags only") {
  const Bags bags = {{"", Tensor::from({2, 1}, {1, 2}), 0},
                     {"", Tensor::from({2, 1}, {8, 9}), 1},
                     {"", Tensor::from({1, 1}, {3}), 0}};
  const detail::Augmenter augment(bags, {.redraw_negatives = true});
  std::set<double> seen;
  for (int draw = 0; draw < 50; ++draw) {
    for (const double value : augment(0).instances().to_vector()) seen.insert(value);
  }
  CHECK(seen == std::set<double>{1, 2, 3});
  CHECK(augment(1).instances().to_vector() == Values{8, 9});
}
