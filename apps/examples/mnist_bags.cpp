// The whole of attention MIL on MNIST-bags, with the training loop written out.
#include <milgrad/milgrad.hpp>
#include <milgrad/readers.hpp>

using namespace milgrad;

int main() {
  const Mnist mnist = load_mnist();
  Bags train = make_mnist_bags(mnist.train, {.count = 200});
  const Bags test = make_mnist_bags(mnist.test, {.count = 200});

  Sequential encoder;
  encoder.add(Conv2d(1, 20, 5), ReLU(), MaxPool2d(2));
  encoder.add(Conv2d(20, 50, 5), ReLU(), MaxPool2d(2));
  encoder.add(Flatten(), Linear(800, 500), ReLU());
  MilModel model(encoder, GatedAttentionPooling(500, 128), 500);
  model.normalization = {Tensor::full({}, mnist_mean), Tensor::full({}, mnist_deviation)};
  Adam adam(model.parameters(), {.lr = 5e-4, .weight_decay = 1e-4});

  for (int epoch = 0; epoch < 8; ++epoch) {
    generator().shuffle(train);
    for (const Bag& bag : train) {
      adam.zero_grad();
      const Variable loss = binary_cross_entropy(model(bag.instances()).logits, {bag.label});
      loss.backward();
      adam.step();
    }
  }
  const Metrics metrics = evaluate(predict(model, test), labels_of(test));
  fmt::print("test AUC on {}: {:.3f}\n", mnist.name, metrics.auc.value());
}
