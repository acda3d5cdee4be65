// What the flags fill in, and the commands that take them.
#pragma once

#include <milgrad/apps/cli/parser.hpp>
#include <milgrad/apps/study/demo/demo.hpp>
#include <milgrad/datasets/readers/read.hpp>

namespace milgrad::app {

struct Flags {
  std::string command;
  std::filesystem::path data, model_file, export_file, init, splits;
  std::vector<std::filesystem::path> runs;
  JobOptions out;
  bool resume = false, overwrite = false, json = false, profile = false;
  std::uint64_t seed = 1;

  /// Those that were given, for `make_recipe`.
  Settings settings;
  Plan plan;
  Presentation presentation;
  ReadOptions read = {.level = "", .task = ""};  // a model's level and task hold, unless they are given

  MnistOptions mnist;
  DemoOptions demo;
  GridOptions grid;
  std::string workload, export_format = "pytorch";
  bool attention_w = false;
  double widths = 1;
};

struct Command {
  std::string name, purpose, example;
  std::vector<void (*)(Parser&, Flags&)> flag_groups;
  Shown (*run)(const Flags&);
};

/// Runs the command that the words name, and prints its results or its error. Returns the exit status.
int run_one_of(const std::vector<Command>& commands, int argc, const char* const* argv);

/// `mnist` and `reproduce`, which need no reader of users' files.
std::vector<Command> demo_commands();

void shard_flag(Parser& p, Flags& f);
void training_flags(Parser& p, Flags& f);
void mnist_source_flags(Parser& p, Flags& f);

/// The --out folder, or else a new one under runs/. A command that needs none gets one only with --out.
Store store_for(const Flags& flags, bool needs_folder = true);
std::optional<Trained<Model>> load_init(const Flags& flags);
/// The settings that were given, and those that an older run in the store goes on with.
Settings settings_for(const Flags& flags, const Store& store);

}  // namespace milgrad::app
