// The command line, parsed. An optional flag that was not given leaves the recipe's value.
#pragma once

#include <optional>

#include <milgrad/apps/cli/command_line.hpp>
#include <milgrad/datasets/readers/mnist.hpp>
#include <milgrad/datasets/readers/read.hpp>

namespace milgrad::app {

struct Flags {
  std::string command;
  std::filesystem::path data, model_file, export_file, out, init;
  std::uint64_t seed = 1;
  int threads = 0;
  bool json = false, reference_kernels = false, profile = false, resume = false, overwrite = false;
  std::string instruction_set;

  std::optional<std::string> model, optimizer, recipe, class_weights, encoder;
  std::optional<Index> branches, embed, hidden, batch_size;
  std::optional<int> epochs, patience;
  std::optional<double> dropout, input_dropout, lr, weight_decay, momentum, validation;
  Index chunk = 0, max_instances = 0;
  int members = 1;
  bool calibrate = false;
  double sensitivity = 0, clip_norm = 0;

  std::string split_column, leave_out;
  std::filesystem::path splits;
  std::vector<std::string> by;
  bool heatmaps = false, embeddings = false, attention_w = false;
  std::vector<std::filesystem::path> runs;

  ReadOptions read;
  MnistOptions mnist;
  MnistBagOptions bags;
  Index test_bags = 1000;

  std::optional<int> folds, repeats;
  int shard = 1, shards = 1;

  bool full = false;
  int seeds = 5;
  std::vector<std::string> models;
  std::vector<Index> lengths, bag_counts;

  std::string workload;
};

/// DATA, and the flags that say how to read it.
void data_flags(Command& c, Flags& f);

/// Nothing, if it has printed the help or the version. Wrong usage is an Error.
std::optional<Flags> parse_flags(int argc, const char* const* argv);

}  // namespace milgrad::app
