#include <milgrad/datasets/readers/cohort/dataset.hpp>

namespace milgrad {

const Details& Dataset::about(const Bag& bag) const {
  static const Details none;
  const auto found = details.find(bag.id);
  return found == details.end() ? none : found->second;
}

Specimens Dataset::specimens() const {
  Specimens all;
  all.reserve(bags.size());
  for (const Bag& bag : bags) all.emplace_back(bag, about(bag));
  return all;
}

void Dataset::assign(const Specimens& specimens) {
  bags = bags_of(specimens);
  details.clear();
  for (const Specimen& specimen : specimens) details[specimen.id] = specimen;
}

Dataset Dataset::subset(const std::vector<Index>& positions) const {
  Dataset part = *this;
  part.bags.clear();
  for (const Index i : positions) part.bags.push_back(bags.at(i));
  return part;
}

std::string app::name_of_image(const Details& bag, Index k) {
  if (!bag.instance_names.empty()) return fmt::format("image '{}'", bag.instance_names[k]);
  if (!bag.coordinates.defined()) return fmt::format("slice {} (from 0)", k);
  return fmt::format("the tile at {:.7g}, {:.7g}", bag.coordinates.at({k, 0}), bag.coordinates.at({k, 1}));
}

}  // namespace milgrad
