// Times the real training loop, or the real `predict`, on the workloads of docs/performance.md.
#include <fstream>

#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/cli/commands/mnist_task.hpp>
#include <milgrad/apps/cli/run_folder.hpp>
#include <milgrad/autograd/inspect.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/nn/mil/attention.hpp>
#include <milgrad/tensor/runtime.hpp>

namespace milgrad::app {
namespace {

constexpr int passes = 6;  // the first one warms up

struct Workload {
  std::unique_ptr<MilModel> model;
  Bags bags;
  std::string data = "random";
};

Bags random_bags(Index count, const Shape& shape) {
  Bags bags;
  for (Index i = 0; i < count; ++i) bags.emplace_back("", randn(shape), i % 2);
  return bags;
}

/// Real images where there are some, since the backward pass skips what ReLU has zeroed. It never downloads.
Workload digit_workload(const Flags& flags, Index count, Index length) {
  Workload work{make_model({.model = "gated_attention"}), {}};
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

Workload make_workload(const Flags& flags) {
  const std::string& name = flags.workload;
  const auto features = [](Index count, Index size, Index width, Index embed, Index hidden) {
    return Workload{
        make_model({.model = "gated_attention", .input = {width}, .embed = embed, .hidden = hidden}),
        random_bags(count, {size, width})};
  };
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

/// Linux's high-water mark. getrusage would report the parent's, if that was larger.
Json peak_megabytes() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) return std::stol(line.substr(6)) / 1024;
  }
  return nullptr;
}

}  // namespace

const std::vector<std::string>& workload_names() {
  static const std::vector<std::string> names = {"train-10",   "train-100",   "train-1000",  "infer-10",
                                                 "train-musk", "train-slide", "train-colour"};
  return names;
}

void run_bench(const Flags& flags) {
  manual_seed(flags.seed);
  const Workload work = make_workload(flags);
  Profiler::lap("(setup)");
  std::vector<double> times;
  const Progress clock;
  double last = 0;
  const auto end_pass = [&] {
    const double now = clock.seconds();
    times.push_back((now - std::exchange(last, now)) * 1000 / double(work.bags.size()));
  };
  if (flags.workload.starts_with("infer")) {
    for (int pass = 0; pass < passes; ++pass, end_pass()) predict(*work.model, work.bags);
  } else {
    fit(*work.model, work.bags,
        {.epochs = passes, .normalize = false, .seed = flags.seed, .on_epoch = [&](const Epoch&) {
           end_pass();
         }});
  }

  std::vector<double> sorted(times.begin() + 1, times.end());
  std::sort(sorted.begin(), sorted.end());
  const double median = sorted[sorted.size() / 2];
  double instances = 0;
  for (const Bag& bag : work.bags) instances += double(bag.size()) / double(work.bags.size());
  const Json peak = peak_megabytes();
  finish_without_files(
      flags,
      {{"workload", flags.workload},
       {"data", work.data},
       {"ms_per_bag", median},
       {"instances_per_bag", instances},
       {"passes", times},
       {"peak_mb", peak},
       {"kernels", kernels_name()},
       {"blas", blas_kernel()},
       {"threads", threads()}},
      fmt::format("{}: {:.3f} ms a bag, {} MB at the peak ({} data, {} kernels, {})\n", flags.workload,
                  median, peak.dump(), work.data, kernels_name(), detail::counted(threads(), "thread")));
}

}  // namespace milgrad::app
