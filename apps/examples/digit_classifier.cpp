// No bags here: a plain convolutional classifier, trained on mini-batches.
#include <milgrad/milgrad.hpp>
#include <milgrad/readers.hpp>

using namespace milgrad;

int main() {
  const Mnist mnist = load_mnist();
  const auto draw = [](const LabelledImages& images, Index count) {
    std::vector<Index> picks(count);
    std::vector<int> labels;
    for (Index& pick : picks) {
      pick = generator().below(std::ssize(images.labels));
      labels.push_back(images.labels[pick]);
    }
    return std::pair(images.gather(picks) / 255, labels);
  };

  Sequential net;
  net.add(Conv2d(1, 16, 3, 1, 1), ReLU(), MaxPool2d(2));
  net.add(Conv2d(16, 32, 3, 1, 1), ReLU(), MaxPool2d(2));
  net.add(Flatten(), Dropout(0.2), Linear(1568, 10));
  AdamW optimizer(net.parameters(), {.lr = 3e-3, .weight_decay = 0.01});
  for (int step = 0; step < 500; ++step) {
    const auto [images, labels] = draw(mnist.train, 32);
    optimizer.zero_grad();
    cross_entropy(net(images), labels).backward();
    optimizer.step();
  }

  net.eval();
  const NoGrad no_grad;
  const auto [images, labels] = draw(mnist.test, 1000);
  const Tensor is_top = max_mask(net(images).value(), 1);
  double correct = 0;
  for (Index i = 0; i < 1000; ++i) correct += is_top.at({i, labels[i]});
  fmt::print("test accuracy on {}: {:.3f}\n", mnist.name, correct / 1000);
}
