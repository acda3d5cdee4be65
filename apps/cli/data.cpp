#include <milgrad/apps/cli/data.hpp>

#include <milgrad/apps/cli/terminal.hpp>
#include <milgrad/datasets/readers/text.hpp>

namespace milgrad::app {

std::vector<Index> class_sizes(const Dataset& data) {
  std::vector<Index> sizes(data.classes.size());
  for (const Bag& bag : data.bags) {
    if (bag.label != Bag::unlabelled) ++sizes[bag.label];
  }
  return sizes;
}

DataCheck load_data(const Flags& flags, const std::optional<TrainedModel>& model, bool labels_required) {
  ReadOptions options = flags.read;
  options.labels_required = labels_required;
  if (model) options.feature_names = model->feature_names;
  if (model) options.classes = model->classes;
  DataCheck check = check_data(flags.data, options);
  for (const std::string& note : check.notes) inform("note: " + note);
  check.require_usable();
  for (std::size_t i = 0; i < std::min<std::size_t>(5, check.copies.size()); ++i) warn(check.copies[i]);
  if (check.copies.size() > 5)
    warn(fmt::format("{} bags in all are duplicates; `milgrad check` lists them", check.copies.size()));
  if (model) model->require_input(check.data.bags[0].instance_shape());
  inform(describe(check.data));
  return check;
}

std::string describe(const Dataset& data) {
  Index instances = 0;
  Shape instance;
  for (const Bag& bag : data.bags) {
    if (!bag.read) continue;
    instances += bag.size();
    instance = bag.instance_shape();
  }
  std::string text = detail::counted(data.bags.size(), "bag") + ", " + detail::counted(instances, "instance");
  if (instance.rank() == 1) text += " of " + detail::counted(instance[0], "feature");
  if (instance.rank() == 3)
    text += fmt::format(" of {} x {} x {} pixels", instance[0], instance[1], instance[2]);
  const std::vector<Index> sizes = class_sizes(data);
  for (std::size_t c = 0; c < std::min<std::size_t>(sizes.size(), 20); ++c)
    text += fmt::format("{} {} of class '{}'", c == 0 ? ";" : ",", sizes[c], data.classes[c]);
  if (sizes.size() == 2) text += fmt::format(". The positive class is '{}'", data.classes[1]);
  return text + ".";
}

}  // namespace milgrad::app
