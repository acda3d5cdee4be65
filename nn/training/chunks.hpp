// How bags reach a model: whole or, if one is larger than memory, in chunks. That is exact: each chunk is
// encoded and summarised, the summaries are merged, and the backward pass reads and encodes each chunk again.
#pragma once

#include <span>

#include <milgrad/datasets/bag.hpp>
#include <milgrad/nn/mil/mil_model.hpp>

namespace milgrad::detail {

/// How many instances like this bag's go through a model at once. A `chunk` above 0 is the user's choice.
Index instances_at_once(const Bag& bag, Index chunk);
/// About how many would fill this machine's memory.
Index instances_that_fit(const Bag& bag);
/// The ranges [begin, end) in which a bag is read: just one, if it fits.
std::vector<std::pair<Index, Index>> chunks_of(const Bag& bag, Index chunk);

Segments segments_of(std::span<const Bag> bags);
/// One call of the model, with no calibration. It refuses a bag that cannot fit in this machine's memory.
Output run_whole(const Model& model, std::span<const Bag> bags);

/// The logits and the embedding, with the gradients of the whole bag. In both functions, the model and the
/// bag must outlive the output.
Output run_in_chunks(const MilModel& model, const Bag& bag, Index chunk);
/// Also the weights and the contributions, which takes a second pass.
Output explain_in_chunks(const MilModel& model, const Bag& bag, Index chunk);

}  // namespace milgrad::detail
