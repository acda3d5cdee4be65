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

std::map<std::string, Outcome>& detail::outcomes() {
  static std::map<std::string, Outcome> all = {{"classification", Outcome::classes},
                                               {"regression", Outcome::value},
                                               {"survival", Outcome::time_and_event}};
  return all;
}

Outcome outcome_of(const std::string& task) {
  return detail::outcomes().contains(task) ? detail::outcomes().at(task) : Outcome::value;
}

std::vector<int> labels_of(const Bags& bags) {
  std::vector<int> labels(bags.size());
  std::transform(bags.begin(), bags.end(), labels.begin(), std::mem_fn(&Bag::label));
  return labels;
}

std::string detail::name_of_image(const Bag& bag, Index k) {
  if (!bag.instance_names.empty()) return fmt::format("image '{}'", bag.instance_names[k]);
  if (!bag.coordinates.defined()) return fmt::format("slice {} (from 0)", k);
  return fmt::format("the tile at {:.7g}, {:.7g}", bag.coordinates.at({k, 0}), bag.coordinates.at({k, 1}));
}

void detail::for_each_chunk(const Bag& bag, const std::function<void(const Tensor&)>& visit) {
  const Index rows = std::max<Index>(1, (1 << 21) / bag.instance_shape().count());
  for (Index begin = 0; begin < bag.size(); begin += rows)
    visit(bag.read(begin, std::min(bag.size(), begin + rows)));
}

}  // namespace milgrad
