#include <milgrad/datasets/augmentation.hpp>

#include <milgrad/tensor/indexing.hpp>
#include <milgrad/tensor/random.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::detail {

/// Each instance is taken with the chance (still wanted) / (still to come): all subsets are equally likely.
/// Images are read one by one. A row of features is too short for that to pay.
Bag draw_instances(const Bag& bag, Index count) {
  Index to_come = bag.size();
  const auto is_drawn = [&] { return generator().below(to_come--) < count && count-- > 0; };
  std::vector<Tensor> drawn;
  if (bag.shape.rank() == 4) {
    for (Index k = 0; k < bag.size(); ++k) {
      if (is_drawn()) drawn.push_back(bag.read(k, k + 1));
    }
  } else {
    for_each_chunk(bag, [&](const Tensor& chunk) {
      std::vector<double> rows;
      for (Index row = 0; row < chunk.size(0); ++row) {
        if (is_drawn()) rows.push_back(double(row));
      }
      if (!rows.empty())
        drawn.push_back(index_select(chunk, 0, Tensor::from({std::ssize(rows)}, rows, DType::float64)));
    });
  }
  Bag result(bag.id, concat(drawn), bag.label);
  result.target = bag.target;
  return result;
}

Augmenter::Augmenter(const Bags& bags, const Augmentation& options) : bags_(bags), options_(options) {
  for (const Bag& bag : bags) {
    for (Index k = 0; options.redraw_negatives && bag.label == 0 && k < bag.size(); ++k)
      negatives_.emplace_back(&bag, k);
  }
}

Bag Augmenter::operator()(Index i, Index most) const {
  Bag bag;
  bag.id = bags_[i].id;
  bag.target = bags_[i].target;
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
  if (most > 0 && bag.size() > most) bag = draw_instances(bag, most);
  if (options_.distortion != Distortion()) {
    bag.read = [this, read = bag.read](Index begin, Index end) {
      return distort(read(begin, end), options_.distortion);
    };
  }
  return bag;
}

}  // namespace milgrad::detail
