#include <milgrad/apps/flags.hpp>

#include <CLI/CLI.hpp>
#include <charconv>

#include <milgrad/apps/commands/commands.hpp>
#include <milgrad/nn/architecture.hpp>
#include <milgrad/tensor/runtime.hpp>

namespace milgrad::app {
namespace {

constexpr double below_one = 0.999;

/// Decimal only: CLI11's own conversion reads 010 as 8, and lets NaN through a range.
template <class T>
T parse_in_range(std::string_view flag, std::string_view text, T low, T high) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  require(error == std::errc() && end == text.data() + text.size() && value >= low && value <= high,
          "{} must be a {} from {} to {}, not '{}'", flag.substr(0, flag.find(',')),
          std::is_integral_v<T> ? "whole number" : "number", low, high, text);
  return value;
}

/// Declares one command's flags, a group at a time.
class Command {
 public:
  Command(CLI::App& parent, Flags& flags, const std::string& name, const std::string& purpose,
          const std::string& example)
      : app_(*parent.add_subcommand(name, purpose)), f_(flags) {
    app_.footer("Example:\n  milgrad " + name + " " + example);
    app_.callback([&flags, name] { flags.command = name; });
  }

  Command& argument(const std::string& name, std::filesystem::path& target, const std::string& help) {
    text(name, target, "", help)->required();
    return *this;
  }

  Command& model() {
    group_ = "Model";
    choice("--model", f_.model, model_names(), "The pooling (attention)");
    number<Index>("--branches", f_.branches, 1, 1024, "Attention branches (1)");
    number<Index>("--embed", f_.embed, 1, 65536, "The embedding's width (images: 500; features: 256)");
    number<Index>("--hidden", f_.hidden, 1, 65536, "The attention's width (images: 128; features: 64)");
    number<double>("--dropout", f_.dropout, 0, below_one,
                   "Dropout after the embedding (0; augmented features: 0.25)");
    number<double>("--input-dropout", f_.input_dropout, 0, below_one,
                   "Dropout on the features (0; augmented: 0.2)");
    text("--init", f_.init, "MODEL",
         "Start from this model or PyTorch checkpoint, and take its architecture");
    return *this;
  }

  Command& training() {
    group_ = "Training";
    choice("--recipe", f_.recipe, {"plain", "augmented"},
           "plain (the default for images): the optimiser alone. augmented (the default for features): "
           "dropout, label smoothing and weight averaging for features; for images, distortions and redrawn "
           "negative bags, which assumes that a "
           "negative bag has no positive instance");
    number<int>("--epochs", f_.epochs, 1, 100'000, "Passes over the bags (20; augmented images: 100 to 300)");
    number<double>("--lr", f_.lr, 0, 1e38, "The learning rate (0.0005; augmented images: 0.0004)");
    number<double>("--weight-decay,--reg", f_.weight_decay, 0, 1e6, "Weight decay (0.0001)");
    choice("--optimizer", f_.optimizer, {"adam", "adamw", "sgd"}, "The optimiser (adam)");
    number<double>("--momentum", f_.momentum, 0, below_one, "SGD's momentum (0.9)");
    number<Index>("--batch-size", f_.batch_size, 1, 1'000'000, "Bags in a step; the loss is their mean (1)");
    choice("--class-weights", f_.class_weights, {"balanced", "none"},
           "By default, balanced if a class has over twice the bags of another; none with --recipe plain");
    number<double>("--validation", f_.validation, 0, below_one,
                   "The share of the bags that chooses the epoch (0: none, and the last is kept)");
    number<int>("--patience", f_.patience, 0, 100'000,
                "Stop after so many epochs without a lower validation loss; implies --validation 0.2");
    toggle("--resume", f_.resume, "Go on with the run in --out; give the same flags");
    return *this;
  }

  Command& data() {
    argument("DATA", f_.data,
             "A table with a row for each instance, or a folder with a file or a folder for each bag");
    group_ = "Data";
    text("--labels", f_.read.labels, "FILE", "A sheet with slide_id, label and, optionally, case_id");
    text("--bag-column", f_.read.bag_column, "COLUMN", "A name, or a position from 1");
    text("--label-column", f_.read.label_column, "COLUMN", "A name, or a position from 1");
    text("--group-column", f_.read.group_column, "COLUMN", "The patient, whose bags stay together");
    each("--ignore-column", "COLUMN", "Not a feature; repeat the flag, or use commas",
         [&f = f_](const std::string& name) { f.read.ignore_columns.push_back(name); });
    toggle("--no-header", f_.read.no_header, "The first row is data");
    text("--positive", f_.read.positive, "CLASS", "The positive one of two classes");
    number<Index>("--chunk-size", f_.chunk, 0, 1'000'000'000,
                  "The most instances in memory at once (0: by their size)");
    return *this;
  }

  Command& mnist_source() {
    group_ = "MNIST";
    text("--data", f_.mnist.data, "DIR", "A folder with the four IDX files (or MILGRAD_DATA)");
    toggle("--offline", f_.mnist.offline, "Never download (or MILGRAD_OFFLINE=1)");
    text("--mirror", f_.mnist.mirror, "URL", "Where to download from");
    return *this;
  }

  Command& mnist_task() {
    number<int>("--target-number,--target_number", f_.bags.target, 0, 255,
                "The digit that makes a bag positive (9)");
    number<Index>("--num-bags-test,--num_bags_test", f_.test_bags, 1, 1'000'000, "Test bags (1000)");
    return *this;
  }

  Command& mnist_bags() {
    choice("--sampler", {"balanced", "natural"},
           "balanced: half the bags are positive; natural: uniform draws",
           [&f = f_](const std::string& name) { f.bags.balanced = name == "balanced"; });
    number<double>("--mean-bag-length,--mean_bag_length", f_.bags.mean_length, 1, 1e6,
                   "The mean length of a bag (10)");
    number<double>("--std-bag-length,--var_bag_length", f_.bags.length_deviation, 0, 1e6,
                   "Its standard deviation (2)");
    number<Index>("--num-bags-train,--num_bags_train", f_.bags.count, 1, 1'000'000, "Training bags (200)");
    app_.add_flag("--no-cuda")->description("Has no effect; the paper's script has it")->group(group_);
    return *this;
  }

  Command& folds() {
    group_ = "Cross-validation";
    number<int>("--folds", f_.folds, 2, 100'000, "Folds (10)");
    number<int>("--repeats", f_.repeats, 1, 1000, "Repeats, each with new folds (1)");
    return shard();
  }

  Command& grid() {
    group_ = "Grid";
    toggle("--full", f_.full, "The paper's whole grid, which takes hours");
    number<int>("--seeds", f_.seeds, 1, 1000, "Runs for each cell (5)");
    each("--models", "LIST", "Which of the six methods (all)", [&f = f_](const std::string& name) {
      f.models.push_back(name);
    })->check(CLI::IsMember(model_names()));
    each("--lengths", "LIST", "Mean bag lengths (10; in full 10,50,100)", [&f = f_](const std::string& text) {
      f.lengths.push_back(parse_in_range<Index>("--lengths", text, 1, 10'000));
    });
    each("--bags", "LIST", "Numbers of training bags (50,100,200; in full up to 500)",
         [&f = f_](const std::string& text) {
           f.bag_counts.push_back(parse_in_range<Index>("--bags", text, 2, 100'000));
         });
    number<int>("--epochs", f_.epochs, 1, 100'000, "Passes over the bags (20)");
    toggle("--resume", f_.resume, "Go on with the run in --out; give the same flags");
    return shard();
  }

  Command& workload() {
    text("WORKLOAD", f_.workload, "", "What to time")->required()->check(CLI::IsMember(workload_names()));
    return *this;
  }

  void common() {
    group_ = "All commands";
    text("--out", f_.out, "DIR", "The folder for the results (a new one under runs/)");
    toggle("--overwrite", f_.overwrite, "Replace the results that are there");
    number<std::uint64_t>("--seed", f_.seed, 0, ~std::uint64_t{0}, "The seed of all random numbers (1)");
    number<int>("--threads", f_.threads, 1, 256, "Threads (all cores)");
    toggle("--json", f_.json, "Print the results as one JSON object");
    toggle("--profile", f_.profile, "Print the time in each op");
    toggle("--reference-kernels", f_.reference_kernels, "Run the plain definition of every op");
    choice("--instruction-set", instruction_sets(), "The kernels' instruction set (the first)",
           [&f = f_](const std::string& name) { f.instruction_set = name; });
  }

 private:
  using Setter = std::function<void(const std::string&)>;

  Command& shard() {
    option("--shard", "I/N", "Run only share I of N, from 1; a last call without it joins them",
           [&f = f_](const std::string& text) {
             const std::size_t slash = text.find('/');
             require(slash != std::string::npos, "--shard must be I/N, such as 2/4, not '{}'", text);
             f.shards = parse_in_range("N in --shard I/N", text.substr(slash + 1), 1, 1'000'000);
             f.shard = parse_in_range("I in --shard I/N", text.substr(0, slash), 1, f.shards);
           });
    return *this;
  }

  CLI::Option* option(const std::string& name, const std::string& type, const std::string& help,
                      const Setter& set) {
    return app_.add_option_function<std::string>(name, set, help)
        ->type_name(type)
        ->group(group_)
        ->take_last();
  }
  template <class Target>
  CLI::Option* text(const std::string& name, Target& target, const std::string& type,
                    const std::string& help) {
    return option(name, type, help, [&target](const std::string& value) { target = value; });
  }
  template <class T, class Target>
  void number(const std::string& name, Target& target, T low, T high, const std::string& help) {
    option(name, std::is_integral_v<T> ? "N" : "X", help,
           [=, &target](const std::string& value) { target = parse_in_range(name, value, low, high); });
  }
  void choice(const std::string& name, const std::vector<std::string>& values, const std::string& help,
              const Setter& set) {
    option(name, "", help, set)->check(CLI::IsMember(values));
  }
  void choice(const std::string& name, std::optional<std::string>& target,
              const std::vector<std::string>& values, const std::string& help) {
    choice(name, values, help, [&target](const std::string& value) { target = value; });
  }
  CLI::Option* each(const std::string& name, const std::string& type, const std::string& help,
                    const Setter& add) {
    const auto add_all = [add](const std::vector<std::string>& values) {
      std::for_each(values.begin(), values.end(), add);
    };
    return app_.add_option_function<std::vector<std::string>>(name, add_all, help)
        ->type_name(type)
        ->group(group_)
        ->delimiter(',')
        ->allow_extra_args(false);
  }
  void toggle(const std::string& name, bool& target, const std::string& help) {
    app_.add_flag_callback(
            name, [&target] { target = true; }, help)
        ->group(group_);
  }

  CLI::App& app_;
  Flags& f_;
  std::string group_ = "Arguments";
};

}  // namespace

std::optional<Flags> parse_flags(int argc, const char* const* argv) {
  Flags f;
  CLI::App app("Attention-based multiple instance learning on a CPU.", "milgrad");
  app.footer("Example:\n  milgrad mnist\nEach command has its own --help.");
  app.set_version_flag("--version",
                       fmt::format("milgrad {}\nBLAS kernel: OpenBLAS {}\ninstruction set: {}\nthreads: {}",
                                   MILGRAD_VERSION, blas_kernel(), kernels_name(), threads()));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);

  Command(app, f, "mnist", "Train and test on MNIST-bags",
          "--model gated_attention --recipe augmented --num-bags-train 50")
      .mnist_source()
      .mnist_task()
      .mnist_bags()
      .model()
      .training()
      .common();
  Command(app, f, "reproduce", "Run the paper's MNIST-bags experiment", "--bags 50,100 --seeds 3")
      .mnist_source()
      .mnist_task()
      .grid()
      .common();
  Command(app, f, "check", "Describe the data, and list every problem in it", "features/ --labels labels.csv")
      .data()
      .common();
  Command(app, f, "train", "Train one model", "bags.csv --validation 0.2 --out runs/model")
      .data()
      .model()
      .training()
      .common();
  Command(app, f, "cv", "Cross-validate", "bags.csv --folds 5 --repeats 3")
      .data()
      .folds()
      .model()
      .training()
      .common();
  Command(app, f, "predict", "Score bags and their instances", "runs/model/model.safetensors new_bags.csv")
      .argument("MODEL", f.model_file, "A model file, or a PyTorch checkpoint")
      .data()
      .common();
  Command(app, f, "export", "Write a model's weights under PyTorch's names",
          "runs/model/model.safetensors pytorch.safetensors")
      .argument("MODEL", f.model_file, "A model file")
      .argument("FILE", f.export_file, "The safetensors file to write")
      .common();
  Command(app, f, "bench", "Time a workload", "train-10 --profile").workload().mnist_source().common();

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    fail("{} (see --help)", error.what());
  }
  require(!f.command.empty(),
          "give a command: mnist, reproduce, check, train, cv, predict, export or bench (see --help)");
  require(!f.resume || !f.overwrite, "--resume and --overwrite contradict each other");
  return f;
}

}  // namespace milgrad::app
