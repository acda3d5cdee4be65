// Their features are checked against timm's and transformers' in tests/datasets/pretrained_test.cpp.
#include <milgrad/tests/catch.hpp>

namespace {

Index weight_count(const Module& module) {
  Index count = 0;
  for (const Variable& weight : module.parameters()) count += weight.shape().count();
  return count;
}

}  // namespace

TEST_CASE("the default ResNet has ResNet-18's weights, without the classifier") {
  CHECK(weight_count(ResNet()) == 11'176'512);
}

TEST_CASE("a ResNet mixes its images only while a batch norm trains") {
  ResNet net({.blocks = {1, 1, 1, 1}, .channels = {2, 2, 2, 3}, .bottleneck = true});
  CHECK_FALSE(net.treats_instances_apart());
  net.eval();
  CHECK(net.treats_instances_apart());
  const Tensor x = randn({2, 3, 20, 33}), y = net(x).value();
  CHECK(y.shape() == Shape{2, 12});
  CHECK(distance((*clone(net))(slice(x, 0, 1, 2)).value(), slice(y, 0, 1, 2)) < 1e-5);
  net.layer4.train();
  CHECK_FALSE(net.treats_instances_apart());
}

TEST_CASE("a ViT has the right gradients, through resized position embeddings too") {
  manual_seed(1);
  const VisionTransformer net({.patch = 2,
                               .grid = 3,
                               .width = 4,
                               .depth = 1,
                               .heads = 2,
                               .hidden = 2,
                               .registers = 1,
                               .placed_tokens = GENERATE(0, 1, 2),
                               .layer_scale = true,
                               .swiglu = true,
                               .epsilon = 0.1});
  CHECK(net.positions({2, 1}).shape() == Shape{1, 4, 4});
  CHECK_NOTHROW(gradcheck(net, randn({1, 3, 4, 2})));
}
