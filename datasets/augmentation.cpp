#include <milgrad/datasets/augmentation.hpp>

#include <milgrad/tensor/random.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::detail {

Augmenter::Augmenter(const Bags& bags, const Augmentation& options) : bags_(bags), options_(options) {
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
  if (options_.distortion != Distortion()) {
    bag.read = [this, read = bag.read](Index begin, Index end) {
      return distort(read(begin, end), options_.distortion);
    };
  }
  return bag;
}

}  // namespace milgrad::detail
