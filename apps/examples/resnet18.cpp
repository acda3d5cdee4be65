// ResNet-18 (He et al., CVPR 2016) with torchvision's names, as a frozen encoder. Its argument is a file from
//   safetensors.torch.save_file(torchvision.models.resnet18(weights="DEFAULT").state_dict(), path)
// With none, it keeps its random weights. ImageNet's weights expect images scaled by ImageNet's mean and
// deviation.
#include <milgrad/core.hpp>

using namespace milgrad;

Conv2d conv(Index in, Index out, Index side, Index stride) {
  return {in, out, side, stride, side / 2, 1, 1, false};
}

struct Norm : BatchNorm {
  explicit Norm(Index channels) : BatchNorm(channels) {
    add_buffer("num_batches_tracked", Tensor::zeros({}));
  }
};

/// A block that widens the maps also halves their sides.
struct Block : Layer {
  Layer &conv1, &bn1, &conv2, &bn2, &downsample;
  Block(Index in, Index out)
      : conv1(add_module("conv1", conv(in, out, 3, out / in))),
        bn1(add_module("bn1", Norm(out))),
        conv2(add_module("conv2", conv(out, out, 3, 1))),
        bn2(add_module("bn2", Norm(out))),
        downsample(add_module("downsample",
                              in == out ? Sequential() : Sequential(conv(in, out, 1, 2), Norm(out)))) {}
  Variable forward(const Variable& x) const override {
    return relu(bn2(conv2(relu(bn1(conv1(x))))) + downsample(x));
  }
};

/// [N, 3, H, W] -> [N, 512]
struct ResNet18 : Layer {
  Layer &conv1 = add_module("conv1", conv(3, 64, 7, 2)), &bn1 = add_module("bn1", Norm(64));
  Layer& layer1 = add_module("layer1", Sequential(Block(64, 64), Block(64, 64)));
  Layer& layer2 = add_module("layer2", Sequential(Block(64, 128), Block(128, 128)));
  Layer& layer3 = add_module("layer3", Sequential(Block(128, 256), Block(256, 256)));
  Layer& layer4 = add_module("layer4", Sequential(Block(256, 512), Block(512, 512)));
  Layer& fc = add_module("fc", Linear(512, 1000));  // it is in the file, but an encoder stops before it

  Variable forward(const Variable& x) const override {
    return mean(layer4(layer3(layer2(layer1(max_pool2d(relu(bn1(conv1(x))), 3, 2, 1))))), {2, 3});
  }
};

int main(int argc, char** argv) {
  ResNet18 encoder;
  if (argc > 1) encoder.load_state(load_safetensors(argv[1]).tensors);
  encoder.freeze();
  encoder.eval();  // frozen and in eval mode, it stays so while the rest trains
  const Bags bags = {Bag("dark", randn({2, 3, 32, 32}) - 1, 0), Bag("light", randn({2, 3, 32, 32}) + 1, 1)};
  const Tensor before = encoder(bags[0].instances()).value();
  MilModel model(encoder, GatedAttentionPooling(512, 128), 512);
  fit(model, bags, {.epochs = 1});
  fmt::print("{} tensors; training moved the features by {}\n", encoder.state().size(),
             max(abs(encoder(bags[0].instances()) - before)).item());
  return 0;
}
