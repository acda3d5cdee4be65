#include <milgrad/apps/study/model_file.hpp>
#include <milgrad/apps/study/runs/stored_file.hpp>

namespace milgrad {
namespace {

constexpr std::array<std::pair<std::string_view, NamedTensors Checkpoint::*>, 4> checkpoint_sections = {
    {{"weights.", &Checkpoint::weights},
     {"optimizer.", &Checkpoint::optimizer},
     {"average.", &Checkpoint::average},
     {"kept.", &Checkpoint::kept}}};

}  // namespace

void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint) {
  Safetensors file{{{"history", app::as_table(checkpoint.history)}}, {}};
  for (const auto& [prefix, section] : checkpoint_sections) {
    for (const auto& [name, tensor] : checkpoint.*section) file.tensors[std::string(prefix) + name] = tensor;
  }
  app::save_stamped(path, "checkpoint", file);
}

Checkpoint load_checkpoint(const std::filesystem::path& path) {
  const Safetensors file = app::load_stamped(path, "checkpoint");
  require(file.tensors.contains("history"), "{}: the checkpoint has no history", path.string());
  Checkpoint checkpoint;
  checkpoint.history = app::as_history(file.tensors.at("history"));
  for (const auto& [prefix, section] : checkpoint_sections)
    checkpoint.*section = app::named_under(prefix, file.tensors);
  return checkpoint;
}

}  // namespace milgrad
