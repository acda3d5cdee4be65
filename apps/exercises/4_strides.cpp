// Exercise 4: finding an element of any view. Replace fill_this_in(...), then run `./run exercise 4`.
#include <milgrad/apps/exercises/checks.hpp>

using namespace course;

/// The element that comes n-th, from 0, when x is read row by row.
/// Use x.rank(), x.size(axis) and x.strides()[axis].
float element(const Tensor& x, Index n) {
  Index offset = 0;
  offset += fill_this_in<Index>(n);
  return x.data<float>()[offset];
}

int main() { return check_element(element); }
