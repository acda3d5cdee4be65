#include <milgrad/datasets/augmentation.hpp>

#include <numbers>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad::detail {

Augmenter::Augmenter(const Bags& bags, const Augmentation& options, const Tensor& deviation)
    : bags_(bags),
      options_(options),
      noise_limit_((deviation.defined() ? deviation : Tensor::ones({})) *
                   (std::numbers::sqrt3 * options.noise)) {
  for (const Bag& bag : bags) {
    for (Index k = 0; options.redraw_negatives && bag.label == 0 && k < bag.size(); ++k)
      negatives_.emplace_back(&bag, k);
  }
}

Bag Augmenter::operator()(Index i) const {
  Bag bag;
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
  bag.read = [this, read = bag.read](Index begin, Index end) {
    Tensor x = read(begin, end);
    if (options_.distortion != Distortion()) x = distort(x, options_.distortion);
    if (options_.noise == 0) return x;
    Tensor noisy = uniform(x.shape(), -1, 1);
    zip_into(noisy, noisy, noise_limit_, std::multiplies(), "noise");
    return noisy += x;
  };
  return bag;
}

}  // namespace milgrad::detail
