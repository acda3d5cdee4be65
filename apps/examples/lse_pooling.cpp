// A new MIL pooling, trained with the library's loop.
#include <milgrad/core.hpp>

using namespace milgrad;

/// z = log(mean(exp(r h))) / r for each feature: the mean for a small r, the maximum for a large one.
struct LogSumExpPooling : Pooling {
  Variable& log_sharpness = add_parameter("log_sharpness", Tensor::zeros({}));

  Pooled forward(const Variable& h, const Segments& bags) const override {
    const Variable r = exp(log_sharpness), scaled = r * h;
    const Variable z = (segment_logsumexp(scaled, bags) - log(bags.sizes(h.value().dtype()))) / r;
    const Tensor shares = segment_softmax(scaled.detach(), bags).value();
    return {z, reshape(shares, {h.size(0), 1, h.size(1)})};
  }
};

int main() {
  Bags bags;  // a positive bag has one instance that stands out
  for (int i = 0; i < 80; ++i) {
    const Tensor instances = randn({3 + generator().below(8), 5});
    if (i % 2 == 1) slice(instances, 0, 0, 1).assign(randn({5}) + 3);
    bags.emplace_back(std::to_string(i), instances, i % 2);
  }
  const Bags train(bags.begin(), bags.begin() + 60), test(bags.begin() + 60, bags.end());

  MilModel model(Sequential(Linear(5, 16), ReLU()), LogSumExpPooling(), 16);
  fit(model, train, {.epochs = 20, .lr = 0.01});
  fmt::print("learned sharpness: {}\n", exp(model.state().at("pooling.log_sharpness")));
  fmt::print("test AUC: {:.3f}\n", evaluate(predict(model, test), labels_of(test)).auc.value());
}
