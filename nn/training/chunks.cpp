#include <milgrad/nn/training/chunks.hpp>

#include <milgrad/autograd/inspect.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/runtime/cores.hpp>

namespace milgrad::detail {
namespace {

/// The input a few times over, an image's first maps, and the embedding with its gradients.
Index bytes_for_an_instance(const Bag& bag) {
  const Shape instance = bag.instance_shape();
  const Index maps = instance.rank() == 3 ? 16 * instance[1] * instance[2] : 0;
  return Index(sizeof(float)) * (3 * instance.count() + maps + 3072);
}

void require_room_for(const Bag& bag) {
  if (bag.size() <= instances_at_once(bag, 0)) return;
  const double needed = double(bag.size()) * double(bytes_for_an_instance(bag));
  require(needed <= usable_memory(),
          "bag '{}' cannot fit: its {} instances need about {:.1f} GB of memory, and there are {:.1f} GB. It "
          "cannot be cut into chunks, since this model's instances may see each other; use fewer instances",
          bag.id, bag.size(), needed / 1e9, usable_memory() / 1e9);
}

std::vector<Variable> summarise_chunks(const MilModel& model, const Bag& bag, Index chunk) {
  std::vector<Variable> summaries;
  for (const auto& range : chunks_of(bag, chunk)) {
    const auto summary = [&model, &bag, range] {
      const Tensor x = bag.read(range.first, range.second);
      Profiler::lap("(data)");
      return model.pooling().summarise(model.embed(x));
    };
    summaries.push_back(recompute(summary));
  }
  return summaries;
}

Output merge_chunks(const MilModel& model, const std::vector<Variable>& summaries) {
  const Pooled merged = model.pooling().merge(concat(summaries));
  return {model.classify(merged.embedding), merged};
}

/// Each instance's weight, and its part of logit `output`. `shares` are those of the rows of the summaries.
std::pair<Tensor, Tensor> share_out(const MilModel& model, const Bag& bag, Index chunk,
                                    const std::vector<Variable>& summaries, const Tensor& shares,
                                    Index output) {
  std::vector<Tensor> weights, parts;
  Index row = 0;
  for (const auto& [begin, end] : chunks_of(bag, chunk)) {
    const Variable h = model.embed(bag.read(begin, end));
    const Index rows = summaries[weights.size()].size(0);
    Pooled own{{}, slice(shares, 0, row, row + rows)};
    // A summary of one row has the chunk's share of the bag, which its instances divide among themselves.
    // A chunk that is all masked has a share of 0, and NaN to divide it by.
    const auto part = [](auto share, auto within) { return share == 0 ? 0 : share * within; };
    if (rows != h.size(0)) own.shares = zip(own.shares, model.pooling()(h).shares, part);
    weights.push_back(own.weights());
    parts.push_back(model.contributions(h.value(), own.shares, output));
    row += rows;
  }
  return {concat(weights), concat(parts)};
}

}  // namespace

Index instances_at_once(const Bag& bag, Index chunk) {
  constexpr Index budget = 256 << 20;
  return chunk > 0 ? chunk : std::max<Index>(1, budget / bytes_for_an_instance(bag));
}

Index instances_that_fit(const Bag& bag) { return Index(usable_memory()) / bytes_for_an_instance(bag); }

std::vector<std::pair<Index, Index>> chunks_of(const Bag& bag, Index chunk) {
  Index rows = instances_at_once(bag, chunk);
  if (chunk == 0 && bag.size() > rows) rows = (rows + 4) / 5;  // no slower, and far smaller
  std::vector<std::pair<Index, Index>> ranges;
  for (Index begin = 0; begin < bag.size(); begin += rows)
    ranges.emplace_back(begin, std::min(bag.size(), begin + rows));
  return ranges;
}

Segments segments_of(std::span<const Bag> bags) {
  std::vector<Index> sizes(bags.size());
  std::transform(bags.begin(), bags.end(), sizes.begin(), std::mem_fn(&Bag::size));
  return Segments(sizes);
}

Output run_whole(const Model& model, std::span<const Bag> bags) {
  std::vector<Tensor> instances;
  for (const Bag& bag : bags) {
    require_room_for(bag);
    instances.push_back(bag.instances());
  }
  const Tensor x = concat(instances);
  instances.clear();
  Profiler::lap("(data)");
  Output output = model.uncalibrated(x, segments_of(bags));
  require(output.logits.rank() == 2 && output.logits.size(0) == std::ssize(bags),
          "the model's forward must give logits of [bags, outputs]; for {} it gives {}",
          bags.size() == 1 ? "one bag" : "several bags", output.logits.shape());
  return output;
}

Output run_in_chunks(const MilModel& model, const Bag& bag, Index chunk) {
  return merge_chunks(model, summarise_chunks(model, bag, chunk));
}

Output explain_in_chunks(const MilModel& model, const Bag& bag, Index chunk) {
  const std::vector<Variable> summaries = summarise_chunks(model, bag, chunk);
  Output output = merge_chunks(model, summaries);
  if (!output.pooled.shares.defined()) return output;
  const auto second_pass = [&model, &bag, chunk, summaries, shares = output.pooled.shares](Index column) {
    return share_out(model, bag, chunk, summaries, shares, column);
  };
  // The pass for the weights also gives the parts of the likeliest logit, which is mostly the one asked for.
  const Index likeliest = output.logits.size(1) == 1 ? 0 : output.predictions()[0];
  const auto [weights, parts] = second_pass(likeliest);
  output.pooled.shares = weights;
  if (!model.has_contributions()) return output;
  output.contributions = [&model, second_pass, likeliest, known = parts](Index column) {
    return Contributions{column == likeliest ? known : second_pass(column).second, model.bias(column)};
  };
  return output;
}

}  // namespace milgrad::detail
