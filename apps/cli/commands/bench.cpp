// Times the real training loop, or the real `predict`, on the workloads of docs/performance.md.
#include <sys/resource.h>

#include <fstream>

#include <milgrad/apps/cli/commands/bench_networks.hpp>
#include <milgrad/apps/cli/commands/bench_slides.hpp>
#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/cli/commands/mnist_task.hpp>
#include <milgrad/apps/cli/run_folder.hpp>
#include <milgrad/apps/study/recipes.hpp>
#include <milgrad/autograd/inspect.hpp>
#include <milgrad/autograd/ops/losses.hpp>
#include <milgrad/datasets/readers/read.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/nn/mil/attention.hpp>
#include <milgrad/nn/optimizers.hpp>
#include <milgrad/tensor/runtime.hpp>

namespace milgrad::app {
namespace {

constexpr int passes = 6;  // the first one warms up

struct Workload {
  std::unique_ptr<Model> model;
  Bags bags;
  std::string data = "random";
  TrainOptions training = {.normalize = false};
  std::unique_ptr<SlideFolder> files = {};
};

struct Timing {
  std::vector<double> passes = {};  // milliseconds for a bag, or for a network's batch
  double instances = 0;
  std::string data = "random";
};

Bags random_bags(Index count, const Shape& shape) {
  Bags bags;
  for (Index i = 0; i < count; ++i) bags.emplace_back("", randn(shape), i % 2);
  return bags;
}

/// Real images where there are some, since the backward pass skips what ReLU has zeroed. It never downloads.
Workload digit_workload(const Flags& flags, Index count, Index length) {
  Workload work{build_model({.model = "gated_attention"}), {}};
  MnistOptions options = flags.mnist;
  options.offline = true;
  try {
    const Mnist images = load_mnist(options);
    work.bags = make_mnist_bags(images.train, {.count = count,
                                               .mean_length = double(length),
                                               .length_deviation = double(length) / 5,
                                               .seed = flags.seed});
    work.model->normalization = mnist_normalization();
    work.data = images.name;
  } catch (const Error&) {
    if (!options.data.empty()) throw;
    work.bags = random_bags(count, {length, 1, 28, 28});
  }
  return work;
}

/// What `train` does with a folder of slides: reading, float16 and scaling are all in the time.
Workload slide_workload(bool plain) {
  auto files = std::make_unique<SlideFolder>();
  const Dataset data = read_dataset(files->path());
  const Recipe recipe = plain ? plain_recipe(data) : augmented_recipe(data);
  return {build_model(recipe.architecture), data.bags, "random", recipe.training, std::move(files)};
}

Workload make_workload(const Flags& flags) {
  const std::string& name = flags.workload;
  const auto features = [](Index count, Index size, Index width, Index embed, Index hidden) {
    return Workload{
        build_model({.model = "gated_attention", .input = {width}, .embed = embed, .hidden = hidden}),
        random_bags(count, {size, width})};
  };
  if (name.starts_with("slide-epoch")) return slide_workload(name.ends_with("plain"));
  if (name == "train-musk") return features(200, 5, 166, 256, 64);
  if (name == "train-slide") return features(4, 10'000, 1024, 512, 256);
  if (name == "train-100") return digit_workload(flags, 40, 100);
  if (name == "train-1000") return digit_workload(flags, 4, 1000);
  if (name != "train-colour") return digit_workload(flags, 200, 10);
  Sequential encoder;  // a network such as a user would write
  encoder.add(Conv2d(3, 16, 3, 1, 1), ReLU(), MaxPool2d(2));
  encoder.add(Conv2d(16, 32, 3, 1, 1), ReLU(), MaxPool2d(2));
  encoder.add(Flatten(), Linear(2048, 500), ReLU());
  return {std::make_unique<MilModel>(encoder, GatedAttentionPooling(500, 128), 500),
          random_bags(100, {10, 3, 32, 32})};
}

/// Each call ends a pass of so many steps, and notes the milliseconds for one.
auto stopwatch(Timing& timing, Index steps) {
  Profiler::lap("(setup)");
  return [&timing, steps, clock = std::make_shared<Progress>(), last = 0.0]() mutable {
    const double now = clock->seconds();
    timing.passes.push_back((now - std::exchange(last, now)) * 1000 / double(steps));
  };
}

Timing time_bags(const Flags& flags) {
  Workload work = make_workload(flags);
  Timing timing{.data = work.data};
  for (const Bag& bag : work.bags) timing.instances += double(bag.size()) / double(work.bags.size());
  auto end_pass = stopwatch(timing, std::ssize(work.bags));
  if (flags.workload.starts_with("infer")) {
    for (int pass = 0; pass < passes; ++pass, end_pass()) predict(*work.model, work.bags);
  } else {
    work.training.epochs = passes;
    work.training.seed = flags.seed;
    work.training.on_epoch = [&](const Epoch&) { end_pass(); };
    fit(*work.model, work.bags, work.training);
  }
  return timing;
}

Timing time_network(const BenchNetwork& network) {
  const Tensor x = randn(network.batch);
  std::vector<int> labels(x.size(0));
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = int(i % 10);
  Adam adam(network.layers.parameters(), {.lr = 1e-4});
  Timing timing{.instances = double(x.size(0))};
  auto end_pass = stopwatch(timing, network.steps_in_a_pass);
  for (int pass = 0; pass < passes; ++pass, end_pass()) {
    for (int step = 0; step < network.steps_in_a_pass; ++step) {
      adam.zero_grad();
      cross_entropy(network.layers(x), labels).backward();
      adam.step();
    }
  }
  return timing;
}

/// On Linux, getrusage would report the parent's high-water mark, if that was larger.
Json peak_megabytes() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) return std::stol(line.substr(6)) / 1024;
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss >> 20;  // macOS has no /proc, and counts in bytes
}

}  // namespace

const std::vector<std::string>& workload_names() {
  static const std::vector<std::string> names = {
      "train-10",          "train-100",    "train-1000",  "infer-10",         "train-musk",
      "train-slide",       "train-colour", "resnet",      "lenet-tanh",       "transformer",
      "transformer-fused", "mlp",          "slide-epoch", "slide-epoch-plain"};
  return names;
}

void run_bench(const Flags& flags) {
  manual_seed(flags.seed);
  const std::optional<BenchNetwork> network = bench_network(flags.workload);
  const Timing timing = network ? time_network(*network) : time_bags(flags);

  std::vector<double> sorted(timing.passes.begin() + 1, timing.passes.end());
  std::sort(sorted.begin(), sorted.end());
  const double median = sorted[sorted.size() / 2];
  const Json peak = peak_megabytes();
  finish_without_files(flags,
                       {{"workload", flags.workload},
                        {"data", timing.data},
                        {"ms_per_bag", median},
                        {"instances_per_bag", timing.instances},
                        {"passes", timing.passes},
                        {"peak_mb", peak},
                        {"kernels", kernels_name()},
                        {"blas", blas_kernel()},
                        {"threads", threads()}},
                       fmt::format("{}: {:.3f} ms a {}, {} MB at the peak ({} data, {} kernels, {})\n",
                                   flags.workload, median, network ? "batch" : "bag", peak.dump(),
                                   timing.data, kernels_name(), detail::counted(threads(), "thread")));
}

}  // namespace milgrad::app
