// Attention pooling outside MIL: it fuses the three axis projections of a made-up 3-D volume.
// The volume is noise with a faint rod, bright or dark, along one axis. Seen along that axis the rod adds up
// to a clear spot; from the side it is lost. The label is bright or dark, and the weights find the view to
// tell it from.
#include <milgrad/core.hpp>

using namespace milgrad;

constexpr Index side = 16;

/// [3 views, 1, side, side]
Tensor projections(Index rod_axis, int label) {
  const Tensor volume = randn({side, side, side});
  Tensor rod = volume;  // a view
  for (Index axis = 0; axis < 3; ++axis) {
    const Index start = 2 + generator().below(side - 5);
    if (axis != rod_axis) rod = slice(rod, axis, start, start + 2);
  }
  rod += scalar_like(rod, label == 1 ? 0.8 : -0.8);
  return reshape(stack({sum(volume, 0), sum(volume, 1), sum(volume, 2)}) / std::sqrt(side),
                 {3, 1, side, side});
}

int main() {
  const Sequential encoder(Conv2d(1, 8, 3), ReLU(), MaxPool2d(2), AdaptiveMaxPool2d(1), Flatten());
  const GatedAttentionPooling fuse(8, 16);
  const Linear head(8, 1);
  std::vector<Variable> parameters;
  for (const Module* part : std::initializer_list<const Module*>{&encoder, &fuse, &head}) {
    for (const Variable& one : part->parameters()) parameters.push_back(one);
  }
  Adam adam(parameters, {.lr = 3e-3});
  for (int step = 0; step < 3000; ++step) {
    const Pooled fused = fuse(encoder(projections(step % 3, step % 2)));
    adam.zero_grad();
    binary_cross_entropy(head(fused.embedding), {step % 2}).backward();
    adam.step();
  }

  double found = 0;
  for (int volume = 0; volume < 300; ++volume) {
    found += max_mask(fuse(encoder(projections(volume % 3, volume % 2))).weights()).at({volume % 3});
  }
  fmt::print("share of new volumes whose heaviest view is the one along the rod: {:.3f}\n", found / 300);
}
