// Exercise 6: a pooling. Replace each fill_this_in(...), then run `./run exercise 6`.
#include <milgrad/apps/exercises/checks.hpp>

using namespace course;

/// score_k = h_k . query,  a = the softmax of a bag's scores,  z = the sum of a_k h_k
struct QueryPooling : Pooling {
  Variable& query = add_parameter("query", Tensor::from({2, 1}, {1, -1}));

  /// h: [instances, 2], several bags one after another. Use matmul(a, b), segment_softmax(scores, bags) and
  /// segment_weighted_sum(a, h, bags).
  Pooled forward(const Variable& h, const Segments& bags) const override {
    const Variable a = fill_this_in(h, query, bags);  // [instances, 1]
    const Variable z = fill_this_in(a, h, bags);      // [bags, 2]
    return {z, reshape(a.value(), {-1, 1, 1})};
  }
};

int main() { return check_pooling(QueryPooling()); }
