// Exercise 13: bags as segments. docs/course/13-segments.md explains it.
#pragma once

#include <milgrad/apps/exercises/given.hpp>

/// Gives each instance the row of its own bag.  z: [bags, width] -> [instances, width]
inline Variable spread_rows(const Variable& z, const Segments& bags) {
  const Tensor sizes = bags.sizes();
  std::vector<Variable> parts(bags.count());
  for (Index i = 0; i < bags.count(); ++i)
    parts[i] = broadcast_to(slice(z, 0, i, i + 1), {Index(sizes.at({i, 0})), z.size(1)});
  return concat(parts);
}

/// Attention pooling in which an instance's score is its squared distance from the mean of its bag.
/// h: [instances, width] -> [bags, width]
inline Variable pool_outliers(const Variable& h, const Segments& bags) {
  const Variable means = segment_sum(h, bags) / bags.sizes(h.dtype());
  const Variable apart = h - spread_rows(means, bags);
  const Variable scores = sum(apart * apart, 1, true);
  return segment_weighted_sum(segment_softmax(scores, bags), h, bags);
}
