// The command line: how a flag is declared, and the flags once they are parsed.
#pragma once

#include <milgrad/apps/study/settings.hpp>
#include <milgrad/datasets/readers/read.hpp>
#include <milgrad/datasets/readers/sources/mnist.hpp>

namespace CLI {
class App;  // CLI11 takes long to compile, so only flags.cpp includes it
}

namespace milgrad::app {

/// CLI11's own conversion reads 010 as 8, and lets NaN through a range.
using detail::parse_in_range;

using Setter = std::function<void(const std::string&)>;
Setter assign_to(auto& target) {
  return [&target](const std::string& value) { target = value; };
}
Setter append_to(auto& list) {
  return [&list](const std::string& value) { list.emplace_back(value); };
}

/// A `list` flag takes commas and may be repeated; a `repeated` one keeps its commas.
enum class Option { value, argument, list, repeated, toggle };

/// One command and its flags. Each is listed in the help under the `group` that was set last.
struct Command {
  void option(Option kind, const std::string& flag, const std::string& type, const std::string& help,
              const Setter& set, const std::vector<std::string>& choices = {});
  void argument(const std::string& flag, auto& target, const std::string& help) {
    option(Option::argument, flag, "", help, assign_to(target));
  }
  void text(const std::string& flag, auto& target, const std::string& type, const std::string& help) {
    option(Option::value, flag, type, help, assign_to(target));
  }
  template <class T>
  void number(const std::string& flag, auto& target, T low, T high, const std::string& help) {
    const std::string name = flag.substr(0, flag.find(','));
    option(Option::value, flag, std::is_integral_v<T> ? "N" : "X", help,
           [=, &target](const std::string& value) { target = parse_in_range<T>(name, value, low, high); });
  }
  void choice(const std::string& flag, auto& target, const std::vector<std::string>& values,
              const std::string& help) {
    option(Option::value, flag, "", help, assign_to(target), values);
  }
  void toggle(const std::string& flag, bool& target, const std::string& help) {
    option(Option::toggle, flag, "", help, [&target](const std::string&) { target = true; });
  }

  CLI::App& parser;
  std::string group = "Arguments";
};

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
  double widths = 1;
};

extern const std::vector<std::string> workload_names;

/// DATA, and the flags that say how to read it.
void data_flags(Command& c, Flags& f);

/// Nothing, if it has printed the help or the version. Wrong usage is an Error.
std::optional<Flags> parse_flags(int argc, const char* const* argv);

}  // namespace milgrad::app
