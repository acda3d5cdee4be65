#include <milgrad/apps/study/runs/stored_file.hpp>

#include <cmath>

#include <milgrad/datasets/hash.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {
namespace {

constexpr Index history_columns = 8;

std::string checksum(const Safetensors& file) {
  std::uint64_t hash = 0;
  for (const auto& [name, x] : file.tensors)
    hash = hash_numbers(x, hash_bytes(name + to_string(x.shape()), hash));
  for (const auto& [key, text] : file.metadata) {
    if (key != "checksum") hash = hash_bytes(text, hash_bytes(key, hash));
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace

void require_known_version(const std::string& version) {
  require(version.size() == 1 && version >= "1" && version <= std::to_string(format_version),
          "it has format version {}, from a newer milgrad; this one reads up to version {}", version,
          format_version);
}

void save_stamped(const std::filesystem::path& path, const std::string& kind, Safetensors file) {
  file.metadata["milgrad"] = kind;
  file.metadata["format_version"] = std::to_string(format_version);
  file.metadata["checksum"] = checksum(file);
  save_safetensors(path, file);
}

void require_stamp(const Safetensors& file, const std::string& kind) {
  const std::map<std::string, std::string>& metadata = file.metadata;
  require(metadata.contains("milgrad") && metadata.contains("format_version"), "not a milgrad {}", kind);
  require_known_version(metadata.at("format_version"));
  require(metadata.contains("checksum") ? metadata.at("checksum") == checksum(file)
                                        : metadata.at("format_version") == "1",
          "the file is damaged, or was changed after milgrad wrote it: its checksum is wrong");
  require(metadata.at("milgrad") == kind, "it is a milgrad {}, not a {}", metadata.at("milgrad"), kind);
}

Safetensors load_stamped(const std::filesystem::path& path, const std::string& kind) {
  Safetensors file = load_safetensors(path);
  io::naming_file(path, [&] { require_stamp(file, kind); });
  return file;
}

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

NamedTensors named_under(std::string_view prefix, const NamedTensors& all) {
  NamedTensors found;
  for (const auto& [name, tensor] : all) {
    if (name.starts_with(prefix)) found[name.substr(prefix.size())] = tensor;
  }
  return found;
}

}  // namespace milgrad::app
