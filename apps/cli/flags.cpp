#include <milgrad/apps/cli/flags.hpp>

#include <CLI/CLI.hpp>

#include <milgrad/apps/study/compatibility.hpp>

namespace milgrad::app {
namespace {

void shard_flag(Command& c, Flags& f) {
  c.option(Option::value, "--shard", "I/N",
           "Run only share I of N, from 1; a last call without it joins them", [&f](const std::string& text) {
             const std::size_t slash = text.find('/');
             require(slash != std::string::npos, "--shard must be I/N, such as 2/4, not '{}'", text);
             f.shards = parse_in_range<int>("N in --shard I/N", text.substr(slash + 1), 1, 1'000'000);
             f.shard = parse_in_range<int>("I in --shard I/N", text.substr(0, slash), 1, f.shards);
           });
}

/// A flag for each setting that has a help.
void training_flags(Command& c, Flags& f) {
  c.group = "Model and training";
  static Recipe scratch;  // a value is assigned to it, so that a wrong one is refused before any data is read
  for (const detail::Setting& setting : detail::settings_of(scratch)) {
    if (setting.help.empty()) continue;
    const bool is_toggle = std::holds_alternative<bool*>(setting.value) && setting.choices.empty();
    const char* type = !setting.choices.empty() || is_toggle            ? ""
                       : std::holds_alternative<double*>(setting.value) ? "X"
                                                                        : "N";
    const std::string flag =
        fmt::format("{}{}", app::OptionName{setting.name}, setting.name == "weight_decay" ? ",--reg" : "");
    const auto set = [&f, setting, is_toggle](const std::string& text) {
      detail::assign(setting, f.settings[setting.name] = is_toggle ? "true" : text);
    };
    c.option(is_toggle ? Option::toggle : Option::value, flag, type, setting.help, set, setting.choices);
  }
  c.option(Option::repeated, "--set", "NAME=VALUE", "A setting of your own model",
           [&f](const std::string& text) {
             const std::size_t sign = text.find('=');
             require(sign != std::string::npos, "--set takes NAME=VALUE, such as k=8, not '{}'", text);
             f.settings["model." + text.substr(0, sign)] = text.substr(sign + 1);
           });
  c.text("--init", f.init, "MODEL", "Start from this model or PyTorch checkpoint, and take its architecture");
  c.toggle("--resume", f.resume, "Go on with the run in --out; give the same flags");
}

void mnist_source_flags(Command& c, Flags& f) {
  c.group = "MNIST";
  c.text("--data", f.mnist.data, "DIR", "A folder with the four IDX files (or MILGRAD_DATA)");
  c.toggle("--offline", f.mnist.offline, "Never download (or MILGRAD_OFFLINE=1)");
  c.text("--mirror", f.mnist.mirror, "URL", "Where to download from");
}

void mnist_task_flags(Command& c, Flags& f) {
  c.number<int>("--target-number,--target_number", f.bags.target, 0, 255,
                "The digit that makes a bag positive (9)");
  c.number<Index>("--num-bags-test,--num_bags_test", f.test_bags, 1, 1'000'000, "Test bags (1000)");
}

void mnist_bags_flags(Command& c, Flags& f) {
  c.option(Option::value, "--sampler", "", "balanced: half the bags are positive; natural: uniform draws",
           [&f](const std::string& name) { f.bags.balanced = name == "balanced"; }, {"balanced", "natural"});
  c.number<double>("--mean-bag-length,--mean_bag_length", f.bags.mean_length, 1, 1e6,
                   "The mean length of a bag (10)");
  c.number<double>("--std-bag-length,--var_bag_length", f.bags.length_deviation, 0, 1e6,
                   "Its standard deviation (2)");
  c.number<Index>("--num-bags-train,--num_bags_train", f.bags.count, 1, 1'000'000, "Training bags (200)");
  c.option(Option::toggle, "--no-cuda", "", "Has no effect; the paper's script has it",
           [](const std::string&) {});
}

void split_flags(Command& c, Flags& f) {
  c.group = "Your own splits";
  c.text("--split-column", f.split_column, "COLUMN",
         "It holds train, val or test; or, for cv, each bag's fold");
  c.text("--splits", f.splits, "PATH", "A run's splits.csv, CLAM's splits_0.csv, or a folder of those");
}

void result_flags(Command& c, Flags& f) {
  c.group = "Results";
  c.option(Option::repeated, "--by", "COLUMN", "The metrics for each of its values too", append_to(f.by));
  c.toggle("--heatmaps", f.heatmaps, "A PNG and a GeoJSON file for each bag with coordinates");
  c.toggle("--embeddings", f.embeddings, "Each bag's pooled vector");
}

void folds_flags(Command& c, Flags& f) {
  c.group = "Cross-validation";
  c.number<int>("--folds", f.folds, 2, 100'000, "Folds (10)");
  c.number<int>("--repeats", f.repeats, 1, 1000, "Repeats, each with new folds (1)");
  c.text("--leave-out", f.leave_out, "COLUMN", "A fold for each of its values, such as the sites");
  shard_flag(c, f);
}

void grid_flags(Command& c, Flags& f) {
  c.group = "Grid";
  c.toggle("--full", f.full, "The paper's whole grid, which takes hours");
  c.number<int>("--seeds", f.seeds, 1, 1000, "Runs for each cell (5)");
  c.option(Option::list, "--models", "LIST", "Which of the six methods (all)", append_to(f.models),
           model_names());
  c.option(Option::list, "--lengths", "LIST", "Mean bag lengths (10; in full 10,50,100)",
           [&f](const std::string& text) {
             f.lengths.push_back(parse_in_range<Index>("--lengths", text, 1, 10'000));
           });
  c.option(Option::list, "--bags", "LIST", "Numbers of training bags (50,100,200; in full up to 500)",
           [&f](const std::string& text) {
             f.bag_counts.push_back(parse_in_range<Index>("--bags", text, 2, 100'000));
           });
  c.number<int>("--epochs", f.epochs, 1, 100'000, "Passes over the bags (20)");
  c.toggle("--resume", f.resume, "Go on with the run in --out; give the same flags");
  shard_flag(c, f);
}

void workload_flags(Command& c, Flags& f) {
  c.option(Option::argument, "WORKLOAD", "", "What to time", assign_to(f.workload), workload_names);
  c.number<double>("--widths", f.widths, 0.1, 10, "Every hidden layer is so many times as wide (1)");
}

void common_flags(Command& c, Flags& f) {
  c.group = "All commands";
  c.text("--out", f.out, "DIR", "The folder for the results (a new one under runs/)");
  c.toggle("--overwrite", f.overwrite, "Replace the results that are there");
  c.number<std::uint64_t>("--seed", f.seed, 0, ~std::uint64_t{0}, "The seed of all random numbers (1)");
  c.number<int>("--threads", f.threads, 1, 256, "Threads (all cores)");
  c.toggle("--json", f.json, "Print the results as one JSON object");
  c.toggle("--profile", f.profile, "Print the time in each op");
  c.toggle("--reference-kernels", f.reference_kernels, "Run the plain definition of every op");
  c.choice("--instruction-set", f.instruction_set, instruction_sets(),
           "The kernels' instruction set (the first)");
}

void model_file_argument(Command& c, Flags& f) {
  c.argument("MODEL", f.model_file,
             "A model file or a PyTorch checkpoint; for predict, also the folder of a cv run");
}

void runs_argument(Command& c, Flags& f) {
  c.option(Option::repeated, "RUN", "",
           "Two or more folders of cv, predict or train runs; each is set against the first",
           append_to(f.runs));
}

void export_flags(Command& c, Flags& f) {
  c.argument("FILE", f.export_file, "The safetensors file to write");
  c.toggle("--attention-w", f.attention_w,
           "Call the gated network's last attention layer attention_w, as upstream now does");
}

}  // namespace

void Command::option(Option kind, const std::string& flag, const std::string& type, const std::string& help,
                     const Setter& set, const std::vector<std::string>& choices) {
  CLI::Option* declared = nullptr;
  if (kind == Option::toggle) {
    declared = parser.add_flag_callback(flag, std::bind_front(set, ""), help);
  } else if (kind == Option::value || kind == Option::argument) {
    declared = parser.add_option_function(flag, set, help)->take_last()->required(kind == Option::argument);
  } else {
    const auto set_each = [set](const auto& values) { std::ranges::for_each(values, set); };
    declared = parser.add_option_function<std::vector<std::string>>(flag, set_each, help);
    declared->delimiter(kind == Option::list ? ',' : '\0')->allow_extra_args(!flag.starts_with('-'));
  }
  declared->type_name(type)->group(group);
  if (!choices.empty()) declared->check(CLI::IsMember(choices));
}

std::optional<Flags> parse_flags(int argc, const char* const* argv) {
  CLI::App app("Attention-based multiple instance learning on a CPU.", "milgrad");
  app.footer("Example:\n  milgrad mnist\nEach command has its own --help.");
  app.set_version_flag("--version",
                       fmt::format("milgrad {}\nBLAS kernel: OpenBLAS {}\ninstruction set: {}\nthreads: {}",
                                   MILGRAD_VERSION, blas_kernel(), kernels_name(), threads()));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);

  Flags f;
  std::vector<std::string> names;
  const auto add = [&](const std::string& name, const std::string& purpose, const std::string& example,
                       std::initializer_list<void (*)(Command&, Flags&)> groups) {
    Command command{*app.add_subcommand(name, purpose)};
    command.parser.footer("Example:\n  milgrad " + name + " " + example);
    for (const auto declare : groups) declare(command, f);
    common_flags(command, f);
    names.push_back(name);
  };
  add("mnist", "Train and test on MNIST-bags",
      "--model gated_attention --recipe augmented --num-bags-train 50",
      {mnist_source_flags, mnist_task_flags, mnist_bags_flags, training_flags});
  add("reproduce", "Run the paper's MNIST-bags experiment", "--bags 50,100 --seeds 3",
      {mnist_source_flags, mnist_task_flags, grid_flags});
  add("check", "Describe the data, and list every problem in it", "features/ --labels labels.csv",
      {data_flags, split_flags});
  add("train", "Train one model", "bags.csv --validation 0.2 --out runs/model",
      {data_flags, split_flags, result_flags, training_flags});
  add("cv", "Cross-validate", "bags.csv --folds 5 --repeats 3",
      {data_flags, split_flags, result_flags, folds_flags, training_flags});
  add("predict", "Score bags and their instances", "runs/model/model.safetensors new_bags.csv",
      {model_file_argument, data_flags, result_flags});
  add("compare", "Compare runs on the same bags, with paired intervals", "runs/mean runs/attention",
      {runs_argument});
  add("export", "Write a model's weights under PyTorch's names",
      "runs/model/model.safetensors pytorch.safetensors", {model_file_argument, export_flags});
  add("bench", "Time a workload", "train-10 --profile", {workload_flags, mnist_source_flags});

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    fail("{} (see --help)", error.what());
  }
  require(!app.get_subcommands().empty(), "give a command: {} (see --help)", fmt::join(names, ", "));
  f.command = app.get_subcommands()[0]->get_name();
  require(!f.resume || !f.overwrite, "--resume and --overwrite contradict each other");
  const int sources = int(!f.split_column.empty()) + int(!f.splits.empty()) + int(!f.leave_out.empty()) +
                      int(f.folds || f.repeats);
  require(sources <= 1, "give only one of --split-column, --splits, --leave-out, and --folds or --repeats");
  if (f.settings.contains("recipe") && f.settings["recipe"] == "ct" && f.init.empty() &&
      f.read.imaging.resize == 0)
    f.read.imaging.resize = 128;  // the size that the recipe was chosen at
  f.read.has_splits = !f.splits.empty();
  f.read.bag_columns = f.by;
  for (const std::string& column : {f.split_column, f.leave_out}) {
    if (!column.empty()) f.read.bag_columns.push_back(column);
  }
  return f;
}

}  // namespace milgrad::app
