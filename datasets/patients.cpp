#include <milgrad/datasets/patients.hpp>

#include <set>

#include <milgrad/datasets/words.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad {
namespace {

using detail::in_quotes;

Tensor read_across(const Bags& parts, Index begin, Index end) {
  std::vector<Tensor> pieces;
  Index start = 0;
  for (const Bag& part : parts) {
    const Index from = std::max<Index>(begin - start, 0), to = std::min(end - start, part.size());
    if (from < to) pieces.push_back(part.read(from, to));
    start += part.size();
  }
  return concat(pieces);
}

void take_outcome(Bag& whole, const Bags& parts) {
  const Bag* first = nullptr;
  for (const Bag& part : parts) {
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
List joined(const Bags& parts, List Bag::*list) {
  List all;
  for (const Bag& part : parts) {
    if ((part.*list).empty()) return {};
    all.insert(all.end(), (part.*list).begin(), (part.*list).end());
  }
  return all;
}

Bag joined_bag(const std::string& id, Bags parts) {
  Bag whole = parts[0];
  whole.id = id;
  whole.shape[0] = 0;
  whole.parts.clear();
  take_outcome(whole, parts);
  std::vector<Tensor> places;
  for (const Bag& part : parts) {
    require(part.instance_shape() == whole.instance_shape(),
            "the instances of bags {} and {} differ in shape", in_quotes(parts[0].id), in_quotes(part.id));
    whole.shape[0] += part.size();
    whole.parts.emplace_back(part.id, part.size());
    if (part.coordinates.defined() && part.in_micrometres == whole.in_micrometres)
      places.push_back(part.coordinates);
    if (part.tile_size != whole.tile_size) whole.tile_size = 0;
    std::erase_if(whole.columns, [&](const auto& cell) {
      const auto own = part.columns.find(cell.first);
      return own == part.columns.end() || detail::lower_case(own->second) != detail::lower_case(cell.second);
    });
  }
  whole.coordinates = places.size() == parts.size() ? concat(places) : Tensor();
  whole.instance_names = joined(parts, &Bag::instance_names);
  whole.instance_labels = joined(parts, &Bag::instance_labels);
  whole.tiled_images = joined(parts, &Bag::tiled_images);
  whole.read = [shared = std::make_shared<const Bags>(std::move(parts))](Index begin, Index end) {
    return read_across(*shared, begin, end);
  };
  return whole;
}

}  // namespace

Dataset by_patient(const Dataset& data) {
  std::vector<std::string> ids;
  std::map<std::string, Bags> bags_of;
  std::set<std::string> alone;  // bags whose patient is not known
  for (const Bag& bag : data.bags) {
    const std::string patient = bag.patient.empty() && data.group_noun == "patient" ? bag.group : bag.patient;
    const std::string id = patient.empty() ? bag.id : patient;
    if (patient.empty()) alone.insert(id);
    require(!alone.contains(id) || !bags_of.contains(id), "{} is both a patient and a bag without one",
            in_quotes(id));
    if (!bags_of.contains(id)) ids.push_back(id);
    bags_of[id].push_back(bag);
  }
  require(alone.size() < ids.size(), "no bag's patient is known, so they cannot be joined by patient");
  Dataset patients = data;
  patients.bags.clear();
  for (const std::string& id : ids) patients.bags.push_back(joined_bag(id, std::move(bags_of[id])));
  return patients;
}

}  // namespace milgrad
