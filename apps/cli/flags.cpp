#include <milgrad/apps/cli/flags.hpp>

#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/nn/mil/registry.hpp>
#include <milgrad/tensor/runtime.hpp>

namespace milgrad::app {
namespace {

constexpr double below_one = 0.999;

void shard_flag(Command& c, Flags& f) {
  c.option(Option::value, "--shard", "I/N",
           "Run only share I of N, from 1; a last call without it joins them", [&f](const std::string& text) {
             const std::size_t slash = text.find('/');
             require(slash != std::string::npos, "--shard must be I/N, such as 2/4, not '{}'", text);
             f.shards = parse_in_range("N in --shard I/N", text.substr(slash + 1), 1, 1'000'000);
             f.shard = parse_in_range("I in --shard I/N", text.substr(0, slash), 1, f.shards);
           });
}

void model_flags(Command& c, Flags& f) {
  c.group = "Model";
  c.choice("--model", f.model, registered_models(), "The model (attention)");
  c.choice("--encoder", f.encoder, {"lenet", "lenet_max", "resnet"},
           "For images (lenet; large ones: lenet_max)");
  c.number<Index>("--branches", f.branches, 1, 1024, "Attention branches (1)");
  c.number<Index>("--embed", f.embed, 1, 65536, "The embedding's width (images: 500; features: 256)");
  c.number<Index>("--hidden", f.hidden, 1, 65536, "The attention's width (images: 128; features: 64)");
  c.number<double>("--dropout", f.dropout, 0, below_one,
                   "Dropout after the embedding (0; augmented features: 0.25)");
  c.number<double>("--input-dropout", f.input_dropout, 0, below_one,
                   "Dropout on the features (0; augmented: 0.2)");
  c.text("--init", f.init, "MODEL", "Start from this model or PyTorch checkpoint, and take its architecture");
}

void training_flags(Command& c, Flags& f) {
  c.group = "Training";
  c.choice("--recipe", f.recipe, {"plain", "augmented", "auto"},
           "plain (the default for images): the optimiser alone. augmented (the default for features): "
           "dropout, label smoothing and weight averaging for features; for images, distortions and redrawn "
           "negative bags, which assumes that a negative bag has no positive instance. auto: a calibrated "
           "blend of a few candidates, weighed inside the training bags");
  c.number<int>("--epochs", f.epochs, 1, 100'000, "Passes over the bags (20; augmented images: 100 to 400)");
  c.number<double>("--lr", f.lr, 0, 1e38, "The learning rate (0.0005; augmented images: 0.0004)");
  c.number<double>("--weight-decay,--reg", f.weight_decay, 0, 1e6, "Weight decay (0.0001)");
  c.choice("--optimizer", f.optimizer, {"adam", "adamw", "sgd"}, "The optimiser (adam)");
  c.number<double>("--momentum", f.momentum, 0, below_one, "SGD's momentum (0.9)");
  c.number<Index>("--batch-size", f.batch_size, 1, 1'000'000, "Bags in a step; the loss is their mean (1)");
  c.choice("--class-weights", f.class_weights, {"balanced", "none"},
           "By default, balanced if a class has over twice the bags of another; none with --recipe plain");
  c.number<double>("--validation", f.validation, 0, below_one,
                   "The share of the bags that chooses the epoch (0: none, and the last is kept)");
  c.number<int>("--patience", f.patience, 0, 100'000,
                "Stop after so many epochs without a lower validation loss; implies --validation 0.2");
  c.number<Index>("--max-instances", f.max_instances, 1, 1'000'000'000,
                  "Draw at most so many instances from a bag at each step (all)");
  c.number<double>("--clip-norm", f.clip_norm, 0, 1e38, "Shorten a gradient that is longer (0: never)");
  c.number<int>("--members", f.members, 1, 100,
                "An ensemble of so many models (1); with auto, so many times the inner folds");
  c.toggle("--calibrate", f.calibrate,
           "Calibrate the probabilities by a cross-validation inside the training bags");
  c.number<double>("--sensitivity", f.sensitivity, 0.001, 1,
                   "Calibrate, and set the threshold to find this share of the positives");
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
  c.option(Option::repeated, "--by", "COLUMN", "The metrics for each of its values too",
           [&f](const std::string& name) { f.by.push_back(name); });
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
  c.option(
      Option::list, "--models", "LIST", "Which of the six methods (all)",
      [&f](const std::string& name) { f.models.push_back(name); }, model_names());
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
  c.option(
      Option::argument, "WORKLOAD", "", "What to time", [&f](const std::string& name) { f.workload = name; },
      workload_names());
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
           [&f](const std::string& folder) { f.runs.emplace_back(folder); });
}

void export_flags(Command& c, Flags& f) {
  c.argument("FILE", f.export_file, "The safetensors file to write");
  c.toggle("--attention-w", f.attention_w,
           "Call the gated network's last attention layer attention_w, as upstream now does");
}

}  // namespace

std::optional<Flags> parse_flags(int argc, const char* const* argv) {
  Flags f;
  std::vector<Command> commands;
  const auto add = [&](Command command, std::initializer_list<void (*)(Command&, Flags&)> groups) {
    for (const auto declare : groups) declare(command, f);
    common_flags(command, f);
    commands.push_back(std::move(command));
  };
  add({"mnist", "Train and test on MNIST-bags",
       "--model gated_attention --recipe augmented --num-bags-train 50"},
      {mnist_source_flags, mnist_task_flags, mnist_bags_flags, model_flags, training_flags});
  add({"reproduce", "Run the paper's MNIST-bags experiment", "--bags 50,100 --seeds 3"},
      {mnist_source_flags, mnist_task_flags, grid_flags});
  add({"check", "Describe the data, and list every problem in it", "features/ --labels labels.csv"},
      {data_flags, split_flags});
  add({"train", "Train one model", "bags.csv --validation 0.2 --out runs/model"},
      {data_flags, split_flags, result_flags, model_flags, training_flags});
  add({"cv", "Cross-validate", "bags.csv --folds 5 --repeats 3"},
      {data_flags, split_flags, result_flags, folds_flags, model_flags, training_flags});
  add({"predict", "Score bags and their instances", "runs/model/model.safetensors new_bags.csv"},
      {model_file_argument, data_flags, result_flags});
  add({"compare", "Compare runs on the same bags, with paired intervals", "runs/mean runs/attention"},
      {runs_argument});
  add({"export", "Write a model's weights under PyTorch's names",
       "runs/model/model.safetensors pytorch.safetensors"},
      {model_file_argument, export_flags});
  add({"bench", "Time a workload", "train-10 --profile"}, {workload_flags, mnist_source_flags});

  const std::optional<std::string> command =
      parse_command_line(argc, argv, commands,
                         fmt::format("milgrad {}\nBLAS kernel: OpenBLAS {}\ninstruction set: {}\nthreads: {}",
                                     MILGRAD_VERSION, blas_kernel(), kernels_name(), threads()));
  if (!command) return std::nullopt;
  f.command = *command;
  require(!f.resume || !f.overwrite, "--resume and --overwrite contradict each other");
  const int sources = int(!f.split_column.empty()) + int(!f.splits.empty()) + int(!f.leave_out.empty()) +
                      int(f.folds || f.repeats);
  require(sources <= 1, "give only one of --split-column, --splits, --leave-out, and --folds or --repeats");
  f.read.has_splits = !f.splits.empty();
  f.read.bag_columns = f.by;
  for (const std::string& column : {f.split_column, f.leave_out}) {
    if (!column.empty()) f.read.bag_columns.push_back(column);
  }
  return f;
}

}  // namespace milgrad::app
