#include <milgrad/nn/training/chunks.hpp>

#include <milgrad/autograd/inspect.hpp>
#include <milgrad/autograd/ops/recompute.hpp>

namespace milgrad::detail {

Index instances_at_once(const Bag& bag, Index chunk) {
  if (chunk > 0) return chunk;
  constexpr Index budget = 256 << 20;
  // The input a few times over, an image's first maps, and the embedding with its gradients.
  const Shape instance = bag.instance_shape();
  const Index maps = instance.rank() == 3 ? 16 * instance[1] * instance[2] : 0;
  return std::max<Index>(1, budget / (Index(sizeof(float)) * (3 * instance.count() + maps + 3072)));
}

std::vector<std::pair<Index, Index>> chunks_of(const Bag& bag, Index chunk) {
  Index rows = instances_at_once(bag, chunk);
  if (chunk == 0 && bag.size() > rows) rows = (rows + 4) / 5;  // no slower, and far smaller
  std::vector<std::pair<Index, Index>> ranges;
  for (Index begin = 0; begin < bag.size(); begin += rows)
    ranges.emplace_back(begin, std::min(bag.size(), begin + rows));
  return ranges;
}

Variable logits_in_chunks(const MilModel& model, const Bag& bag, Index chunk) {
  const std::vector<Variable> parameters = model.parameters();
  std::vector<Variable> summaries;
  for (const auto& range : chunks_of(bag, chunk)) {
    const auto summary = [&model, &bag, range] {
      const Tensor x = bag.read(range.first, range.second);
      Profiler::lap("(data)");
      return model.pooling().summarise(model.embed(x));
    };
    summaries.push_back(recompute(summary, parameters));
  }
  return model.classify(model.pooling().merge(concat(summaries)).embedding);
}

}  // namespace milgrad::detail
