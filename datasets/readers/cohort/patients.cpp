#include <milgrad/datasets/readers/cohort/patients.hpp>

#include <set>

#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/datasets/summary.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad {
namespace {

using app::in_quotes;

Tensor read_across(const Specimens& parts, Index begin, Index end) {
  std::vector<Tensor> pieces;
  Index start = 0;
  for (const Specimen& part : parts) {
    const Index from = std::max<Index>(begin - start, 0), to = std::min(end - start, part.size());
    if (from < to) pieces.push_back(part.read(from, to));
    start += part.size();
  }
  return concat(pieces);
}

void take_outcome(Specimen& whole, const Specimens& parts) {
  const Specimen* first = nullptr;
  for (const Specimen& part : parts) {
    if (part.label == Bag::unlabelled && part.target.empty()) continue;
    if (first == nullptr) first = &part;
    require(part.label == first->label && part.target == first->target,
            "patient {} has conflicting labels, in bags {} and {}", in_quotes(whole.id), in_quotes(first->id),
            in_quotes(part.id));
    whole.label = part.label;
    whole.target = part.target;
  }
}

/// The parts' lists in a row, or nothing if a part has none.
template <class List>
List joined(const Specimens& parts, List Details::*list) {
  List all;
  for (const Specimen& part : parts) {
    if ((part.*list).empty()) return {};
    all.insert(all.end(), (part.*list).begin(), (part.*list).end());
  }
  return all;
}

Specimen joined_bag(const std::string& id, Specimens parts) {
  Specimen whole = parts[0];
  whole.id = id;
  whole.shape[0] = 0;
  whole.parts.clear();
  whole.part_hashes.clear();
  for (const Bag& part : summarised(bags_of(parts)))
    whole.part_hashes.push_back(summary_of(part).unordered_hash);
  take_outcome(whole, parts);
  std::vector<Tensor> places;
  for (const Specimen& part : parts) {
    require(part.instance_shape() == whole.instance_shape(),
            "the instances of bags {} and {} differ in shape", in_quotes(parts[0].id), in_quotes(part.id));
    whole.shape[0] += part.size();
    whole.parts.emplace_back(part.id, part.size());
    if (part.coordinates.defined() && part.in_micrometres == whole.in_micrometres)
      places.push_back(part.coordinates);
    if (part.tile_size != whole.tile_size) whole.tile_size = 0;
    std::erase_if(whole.columns, [&](const auto& cell) {
      const auto own = part.columns.find(cell.first);
      return own == part.columns.end() || app::lower_case(own->second) != app::lower_case(cell.second);
    });
  }
  whole.coordinates = places.size() == parts.size() ? concat(places) : Tensor();
  whole.instance_names = joined(parts, &Details::instance_names);
  whole.instance_labels = joined(parts, &Details::instance_labels);
  whole.tiled_images = joined(parts, &Details::tiled_images);
  whole.read = [shared = std::make_shared<const Specimens>(std::move(parts))](Index begin, Index end) {
    return read_across(*shared, begin, end);
  };
  return whole;
}

}  // namespace

Dataset by_patient(const Dataset& data) {
  std::vector<std::string> ids;
  std::map<std::string, Specimens> parts_of;
  std::set<std::string> alone;  // bags whose patient is not known
  for (const Specimen& bag : data.specimens()) {
    const std::string patient = bag.patient.empty() && data.group_noun == "patient" ? bag.group : bag.patient;
    const std::string id = patient.empty() ? bag.id : patient;
    if (patient.empty()) alone.insert(id);
    require(!alone.contains(id) || !parts_of.contains(id), "{} is both a patient and a bag without one",
            in_quotes(id));
    if (!parts_of.contains(id)) ids.push_back(id);
    parts_of[id].push_back(bag);
  }
  require(alone.size() < ids.size(), "no bag's patient is known, so they cannot be joined by patient");
  Specimens joined_bags;
  joined_bags.reserve(ids.size());
  for (const std::string& id : ids) joined_bags.push_back(joined_bag(id, std::move(parts_of[id])));
  Dataset patients = data;
  patients.assign(joined_bags);
  return patients;
}

}  // namespace milgrad
