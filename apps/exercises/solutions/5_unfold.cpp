// A solution of exercise 5.
#include <milgrad/apps/exercises/checks.hpp>

using namespace course;

Tensor unfold(const Tensor& image, Index k) {
  std::vector<Tensor> rows;
  for (Index i = 0; i < k; ++i) {
    for (Index j = 0; j < k; ++j) {
      const Tensor band = slice(image, 0, i, i + image.size(0) - k + 1);
      rows.push_back(reshape(slice(band, 1, j, j + image.size(1) - k + 1), {1, -1}));
    }
  }
  return concat(rows);
}

int main() { return check_unfold(unfold); }
