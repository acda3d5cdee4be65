// Exercise 5: an image's patches as a matrix. Replace fill_this_in(...), then run `./run exercise 5`.
#include <milgrad/apps/exercises/checks.hpp>

using namespace course;

/// image: [height, width] -> [k k, patches], with a column for each k x k patch, and a row for each of the
/// filter's weights. Use slice(x, axis, begin, end) and reshape(x, {1, -1}).
Tensor unfold(const Tensor& image, Index k) {
  std::vector<Tensor> rows;
  for (Index i = 0; i < k; ++i) {
    for (Index j = 0; j < k; ++j) {
      // The pixels that weight (i, j) meets as the filter slides over the image, as [1, patches].
      rows.push_back(fill_this_in(image, i, j));
    }
  }
  return concat(rows);
}

int main() { return check_unfold(unfold); }
