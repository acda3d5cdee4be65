// The command line, parsed.
#pragma once

#include <optional>

#include <milgrad/apps/cli/command_line.hpp>
#include <milgrad/datasets/readers/mnist.hpp>
#include <milgrad/datasets/readers/read.hpp>
#include <milgrad/nn/settings.hpp>

namespace milgrad::app {

struct Flags {
  std::string command;
  std::filesystem::path data, model_file, export_file, out, init;
  std::uint64_t seed = 1;
  int threads = 0;
  bool json = false, reference_kernels = false, profile = false, resume = false, overwrite = false;
  std::string instruction_set;

  /// Those that were given, for `make_recipe`.
  Settings settings;
  Index chunk = 0;

  std::string split_column, leave_out;
  std::filesystem::path splits;
  std::vector<std::string> by;
  bool heatmaps = false, embeddings = false, attention_w = false;
  std::vector<std::filesystem::path> runs;

  ReadOptions read;
  bool has_task = false;
  MnistOptions mnist;
  MnistBagOptions bags;
  Index test_bags = 1000;

  std::optional<int> folds, repeats;
  int shard = 1, shards = 1;

  bool full = false;
  int seeds = 5, epochs = 20;
  std::vector<std::string> models;
  std::vector<Index> lengths, bag_counts;

  std::string workload;
};

/// The methods of `reproduce`.
inline const std::vector<std::string> papers_models = {"attention", "gated_attention", "max",
                                                       "mean",      "instance_max",    "instance_mean"};

/// DATA, and the flags that say how to read it.
void data_flags(Command& c, Flags& f);

/// Nothing, if it has printed the help or the version. Wrong usage is an Error.
std::optional<Flags> parse_flags(int argc, const char* const* argv);

}  // namespace milgrad::app
