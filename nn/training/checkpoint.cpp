#include <milgrad/nn/training/checkpoint.hpp>

#include <cmath>

#include <milgrad/nn/training/stored_file.hpp>

namespace milgrad::detail {
namespace {

constexpr std::array<std::pair<std::string_view, NamedTensors Checkpoint::*>, 4> sections = {
    {{"weights.", &Checkpoint::weights},
     {"optimizer.", &Checkpoint::optimizer},
     {"average.", &Checkpoint::average},
     {"kept.", &Checkpoint::kept}}};

constexpr Index history_columns = 8;

}  // namespace

Tensor as_table(const History& history) {
  std::vector<double> cells;
  for (const Epoch& epoch : history.epochs) {
    const Metrics validation = epoch.validation.value_or(Metrics{NAN, NAN, NAN, NAN});
    cells.insert(cells.end(), {epoch.learning_rate, epoch.loss, epoch.accuracy, validation.accuracy,
                               validation.balanced_accuracy, validation.auc.value_or(NAN), validation.loss,
                               double(epoch.number == history.kept_epoch)});
  }
  return Tensor::from({std::ssize(history.epochs), history_columns}, cells, DType::float64);
}

History as_history(const Tensor& table) {
  History history;
  for (int row = 0; row < table.size(0); ++row) {
    const auto cell = [&](Index column) { return table.at({row, column}); };
    Epoch& epoch = history.epochs.emplace_back(Epoch{row + 1, cell(0), cell(1), cell(2), std::nullopt});
    if (!std::isnan(cell(6)))
      epoch.validation = {cell(3), cell(4), std::isnan(cell(5)) ? std::nullopt : std::optional(cell(5)),
                          cell(6)};
    if (cell(7) != 0) history.kept_epoch = epoch.number;
  }
  require(history.kept_epoch > 0, "the checkpoint keeps no epoch");
  return history;
}

Safetensors as_file(const Checkpoint& checkpoint) {
  Safetensors file{{{"history", as_table(checkpoint.history)}}, {}};
  for (const auto& [prefix, section] : sections) {
    for (const auto& [name, tensor] : checkpoint.*section) file.tensors[std::string(prefix) + name] = tensor;
  }
  return file;
}

Checkpoint as_checkpoint(const Safetensors& file) {
  require(file.tensors.contains("history"), "the checkpoint has no history");
  Checkpoint checkpoint;
  checkpoint.history = as_history(file.tensors.at("history"));
  for (const auto& [prefix, section] : sections) checkpoint.*section = named_under(prefix, file.tensors);
  return checkpoint;
}

}  // namespace milgrad::detail
