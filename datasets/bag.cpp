#include <milgrad/datasets/bag.hpp>

#include <milgrad/tensor/views.hpp>

namespace milgrad {

Bag::Bag(std::string name, const Tensor& instances, int class_index)
    : id(std::move(name)),
      label(class_index),
      shape(instances.shape()),
      read([instances](Index begin, Index end) { return slice(instances, 0, begin, end); }) {
  require(instances.rank() >= 2, "bag '{}': the instances must be [K, ...], not {}", id, shape);
}

std::vector<int> labels_of(const Bags& bags) {
  std::vector<int> labels(bags.size());
  std::transform(bags.begin(), bags.end(), labels.begin(), std::mem_fn(&Bag::label));
  return labels;
}

void for_each_chunk(const Bag& bag, const std::function<void(const Tensor&)>& visit) {
  const Index rows = std::max<Index>(1, (1 << 21) / bag.instance_shape().count());
  for (Index begin = 0; begin < bag.size(); begin += rows)
    visit(bag.read(begin, std::min(bag.size(), begin + rows)));
}

}  // namespace milgrad
