// A solution of exercise 6.
#include <milgrad/apps/exercises/checks.hpp>

using namespace course;

struct QueryPooling : Pooling {
  Variable& query = add_parameter("query", Tensor::from({2, 1}, {1, -1}));

  Pooled forward(const Variable& h, const Segments& bags) const override {
    const Variable a = segment_softmax(matmul(h, query), bags);  // [instances, 1]
    const Variable z = segment_weighted_sum(a, h, bags);         // [bags, 2]
    return {z, reshape(a.value(), {-1, 1, 1})};
  }
};

int main() { return check_pooling(QueryPooling()); }
