// Bags larger than memory, exactly: each chunk is encoded and summarised, the summaries are merged, and the
// backward pass reads and encodes each chunk again.
#pragma once

#include <milgrad/datasets/bag.hpp>
#include <milgrad/nn/mil/mil_model.hpp>

namespace milgrad::detail {

/// How many instances like this bag's go through a model at once. A `chunk` above 0 is the user's choice.
Index instances_at_once(const Bag& bag, Index chunk);

/// The ranges [begin, end) in which a bag is read: just one, if it fits.
std::vector<std::pair<Index, Index>> chunks_of(const Bag& bag, Index chunk);

/// The bag's logits, [1, outputs], with the gradients of the whole bag. The model and the bag must live until
/// backward.
Variable logits_in_chunks(const MilModel& model, const Bag& bag, Index chunk);

}  // namespace milgrad::detail
