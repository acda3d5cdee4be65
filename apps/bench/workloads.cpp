#include <milgrad/apps/bench/workloads.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <chrono>

#include <milgrad/apps/bench/random_encoder.hpp>
#include <milgrad/apps/study/report/metrics.hpp>
#include <milgrad/datasets/readers/read.hpp>

namespace milgrad::app {
namespace {

constexpr int passes = 6;  // the first one warms up

struct Timing {
  std::string unit;
  double instances = 0;
  std::vector<double> milliseconds = {};  // for one unit, in each pass
  std::string data = "random";
};

/// Each call ends a pass over so many units.
auto stopwatch(Timing& timing, Index units) {
  Profiler::lap("(setup)");
  using Clock = std::chrono::steady_clock;
  return [&timing, units, last = Clock::now()](const auto&...) mutable {
    const std::chrono::duration<double, std::milli> pass = Clock::now() - last;
    timing.milliseconds.push_back(pass.count() / double(units));
    last = Clock::now();
  };
}

Timing time_bags(const Bench& bench, Model& model, const Bags& bags,
                 TrainOptions training = {.normalize = false}) {
  Timing timing{"bag"};
  for (const Bag& bag : bags) timing.instances += double(bag.size()) / double(bags.size());
  auto end_pass = stopwatch(timing, std::ssize(bags));
  if (bench.workload.starts_with("infer")) {
    for (int pass = 0; pass < passes; ++pass, end_pass()) predict(model, bags);
  } else {
    training.epochs = passes;
    training.seed = bench.seed;
    training.on_epoch = std::ref(end_pass);
    fit(model, bags, training);
  }
  return timing;
}

Timing time_random_bags(const Bench& bench, Model&& model, Index count, const Shape& shape) {
  Bags bags;
  for (Index i = 0; i < count; ++i) bags.emplace_back("", randn(shape), i % 2);
  return time_bags(bench, model, bags);
}

Index widened(const Bench& bench, Index width) { return std::lround(bench.widths * double(width)); }

Timing time_features(const Bench& bench, Index count, const Shape& bag, Index embed, Index hidden) {
  const Architecture network{.model = "gated_attention",
                             .input = {bag[1]},
                             .embed = widened(bench, embed),
                             .hidden = widened(bench, hidden)};
  return time_random_bags(bench, std::move(*build_model(network)), count, bag);
}

/// Gated attention over two convolutions, whose last maps have `cells` pixels.
MilModel image_model(const Bench& bench, const Shape& channels, Index kernel, Index padding, Index cells) {
  const Index first = widened(bench, channels[1]), second = widened(bench, channels[2]),
              embed = widened(bench, 500);
  Sequential encoder(Conv2d(channels[0], first, kernel, 1, padding), ReLU(), MaxPool2d(2));
  encoder.add(Conv2d(first, second, kernel, 1, padding), ReLU(), MaxPool2d(2));
  encoder.add(Flatten(), Linear(second * cells, embed), ReLU());
  return {encoder, GatedAttentionPooling(embed, widened(bench, 128)), embed};
}

/// Real images where there are some, since the backward pass skips what ReLU has zeroed. It never downloads.
Timing time_digits(const Bench& bench, Index count, double length) {
  MilModel model = image_model(bench, {1, 20, 50}, 5, 0, 16);
  MnistOptions options = bench.mnist;
  options.offline = true;
  Mnist images = load_mnist(options);
  images.test = {};  // or they would count towards the peak
  model.normalization = {Tensor::full({1, 1, 1}, mnist_mean), Tensor::full({1, 1, 1}, mnist_deviation)};
  const MnistBagOptions bags{
      .count = count, .mean_length = length, .length_deviation = length / 5, .seed = bench.seed};
  Timing timing = time_bags(bench, model, make_mnist_bags(images.train, bags));
  timing.data = images.name;
  return timing;
}

struct TemporaryFolder {
  TemporaryFolder() {
    if (mkdtemp(path.data()) == nullptr) throw std::system_error(errno, std::generic_category(), path);
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
  std::string path = std::filesystem::temp_directory_path() / "milgrad-bench-XXXXXX";
};

/// labels.csv, and 16 bags of 10,000 x 1024 random float16: 330 MB in all.
void write_slides(const std::filesystem::path& folder) {
  // NumPy's magic, version 1.0, and the length of the text that follows: 118.
  const std::string header =
      std::string("\x93NUMPY\1\0\x76\0", 10) +
      fmt::format("{:117}\n", "{'descr': '<f2', 'fortran_order': False, 'shape': (10000, 1024), }");
  std::string labels = "slide_id,label\n";
  std::vector<std::uint64_t> fours(10'000 * 1024 / 4);
  for (int bag = 0; bag < 16; ++bag) {
    labels += fmt::format("s{},{}\n", bag, bag % 2);
    // Any sign and any digits, in size from 1/8 to 2.
    for (Random random(bag); std::uint64_t & four : fours)
      four = (random.bits() & 0x8fff8fff8fff8fff) | 0x3000300030003000;
    io::AtomicFile file(folder / fmt::format("s{}.npy", bag));
    file.write(header);
    file.write({reinterpret_cast<const char*>(fours.data()), 8 * fours.size()});
    file.commit();
  }
  io::write_file(folder / "labels.csv", labels);
}

/// What `train` does with a folder of slides: reading, float16 and scaling are all in the time.
Timing time_slides(const Bench& bench, Recipe (*recipe_for)(const Dataset&)) {
  const TemporaryFolder folder;
  write_slides(folder.path);
  const Dataset data = read_dataset(folder.path);
  Recipe recipe = recipe_for(data);
  for (Index* width : {&recipe.architecture.embed, &recipe.architecture.hidden})
    *width = widened(bench, *width);
  return time_bags(bench, *build_model(recipe.architecture), data.bags, recipe.training);
}

struct BenchResidual : Layer {
  BenchResidual(Index in, Index out, Index stride)
      : first(add_module("first", Conv2d(in, out, 3, stride, 1))),
        second(add_module("second", Conv2d(out, out, 3, 1, 1))),
        skip(add_module("skip", Conv2d(in, out, 1, stride))) {}
  Variable forward(const Variable& x) const override { return relu(second(relu(first(x))) + skip(x)); }
  Conv2d &first, &second, &skip;
};

/// A transformer block, of `layer_norm` and `attention` if fused, or else of small ops.
struct BenchBlock : Layer {
  static constexpr Index heads = 4;

  BenchBlock(Index head_width, bool is_fused)
      : head(head_width),
        qkv(add_module("qkv", Linear(width, 3 * width))),
        out(add_module("out", Linear(width, width))),
        up(add_module("up", Linear(width, 2 * width))),
        down(add_module("down", Linear(2 * width, width))),
        fused(is_fused) {}

  Variable forward(const Variable& x) const override {
    const Variable mixed = x + out(attend(qkv(standardised(x))));
    return mixed + down(relu(up(standardised(mixed))));
  }

  Variable standardised(const Variable& x) const {
    if (fused) return layer_norm(x);
    const Variable centred = x - mean(x, 1, true);
    return centred / sqrt(mean(centred * centred, 1, true) + 1e-5);
  }

  /// [rows, 3 width] -> [rows, width]
  Variable attend(const Variable& all) const {
    if (fused) {
      const Variable by_head = transpose(reshape(all, {-1, 3 * heads, head}), 0, 1);
      const auto part = [&](Index i) { return slice(by_head, 0, i * heads, (i + 1) * heads); };
      return reshape(transpose(attention(part(0), part(1), part(2)), 0, 1), {-1, width});
    }
    std::vector<Variable> results;
    for (Index at = 0; at < width; at += head) {
      const auto part = [&](Index i) { return slice(all, 1, i * width + at, i * width + at + head); };
      results.push_back(matmul(softmax(matmul(part(0), transpose(part(1))) / std::sqrt(head), 1), part(2)));
    }
    return concat(results, 1);
  }

  Index head, width = heads * head;
  Linear &qkv, &out, &up, &down;
  bool fused;
};

/// The network ends in 10 classes.
Timing time_batches(const Sequential& network, const Shape& batch, int steps_in_a_pass) {
  const Tensor x = randn(batch);
  std::vector<int> labels(batch[0]);
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = int(i % 10);
  Adam adam(network.parameters(), {.lr = 1e-4});
  Timing timing{"batch", double(batch[0])};
  auto end_pass = stopwatch(timing, steps_in_a_pass);
  for (int pass = 0; pass < passes; ++pass, end_pass()) {
    for (int step = 0; step < steps_in_a_pass; ++step) {
      adam.zero_grad();
      cross_entropy(network(x), labels).backward();
      adam.step();
    }
  }
  return timing;
}

/// Networks such as users write. apps/peers/time_network.py has their twins.
Timing time_network(const Bench& bench) {
  const std::string& name = bench.workload;
  const auto w = std::bind_front(widened, bench);
  Sequential net;
  if (name == "resnet") {
    net.add(Conv2d(3, w(32), 3, 1, 1), ReLU(), BenchResidual(w(32), w(32), 1),
            BenchResidual(w(32), w(64), 2));
    net.add(BenchResidual(w(64), w(128), 2), AdaptiveAvgPool2d(1), Flatten(), Linear(w(128), 10));
    return time_batches(net, {32, 3, 32, 32}, 5);
  }
  if (name == "lenet-tanh") {
    net.add(Conv2d(1, w(20), 5), Tanh(), AvgPool2d(2), Conv2d(w(20), w(48), 5), Tanh(), AvgPool2d(2));
    net.add(Flatten(), Linear(16 * w(48), w(500)), Tanh(), Linear(w(500), 10));
    return time_batches(net, {32, 1, 28, 28}, 30);
  }
  if (name == "mlp") {
    net.add(Linear(784, w(512)), ReLU(), Dropout(0.2));
    net.add(Linear(w(512), w(512)), ReLU(), Dropout(0.2), Linear(w(512), 10));
    return time_batches(net, {128, 784}, 60);
  }
  const bool fused = name == "transformer-fused";
  net.add(Linear(384, 4 * w(64)), BenchBlock(w(64), fused), BenchBlock(w(64), fused), Linear(4 * w(64), 10));
  return time_batches(net, {1024, 384}, 4);
}

Timing time_encoder(const std::string& workload) {
  constexpr Index count = 16;
  const PretrainedEncoder encoder = random_encoder(workload);
  Dataset images;
  images.bags = summarised({Bag("", uniform({count, 3, 224, 224}, 0, 255), 0)});
  Timing timing{"image", 1};
  auto end_pass = stopwatch(timing, count);
  for (int pass = 0; pass < passes; ++pass) {
    encode_bags(encoder, images, "");
    end_pass();
  }
  return timing;
}

Timing time_workload(const Bench& bench) {
  const std::string& name = bench.workload;
  if (name.starts_with("encode-")) return time_encoder(name);
  if (name == "train-10" || name == "infer-10") return time_digits(bench, 200, 10);
  if (name == "train-100") return time_digits(bench, 40, 100);
  if (name == "train-1000") return time_digits(bench, 4, 1000);
  if (name == "train-musk") return time_features(bench, 200, {5, 166}, 256, 64);
  if (name == "train-slide") return time_features(bench, 4, {10'000, 1024}, 512, 256);
  if (name == "train-colour")
    return time_random_bags(bench, image_model(bench, {3, 16, 32}, 3, 1, 64), 100, {10, 3, 32, 32});
  if (name == "slide-epoch") return time_slides(bench, augmented_recipe);
  if (name == "slide-epoch-plain") return time_slides(bench, plain_recipe);
  return time_network(bench);
}

/// On Linux, getrusage would report the parent's high-water mark, if that was larger.
long peak_megabytes() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) return std::stol(line.substr(6)) / 1024;
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss >> 20;  // macOS has no /proc, and counts in bytes
}

}  // namespace

const std::vector<std::string> workload_names = {
    "train-10",          "train-100",    "train-1000",  "infer-10",          "train-musk",
    "train-slide",       "train-colour", "resnet",      "lenet-tanh",        "transformer",
    "transformer-fused", "mlp",          "slide-epoch", "slide-epoch-plain", "encode-resnet18",
    "encode-resnet50",   "encode-dinov2"};

Shown run_bench(const Bench& bench, Store& store) {
  manual_seed(bench.seed);
  const Timing timing = time_workload(bench);
  std::vector<double> sorted(timing.milliseconds.begin() + 1, timing.milliseconds.end());
  std::ranges::sort(sorted);
  const double median = sorted[sorted.size() / 2];
  const long peak = peak_megabytes();
  store.begin({"bench"});
  return finish(
      store,
      {{"workload", bench.workload},
       {"data", timing.data},
       {"ms_per_bag", median},
       {"instances_per_bag", timing.instances},
       {"passes", timing.milliseconds},
       {"peak_mb", peak},
       {"kernels", kernels_name()},
       {"blas", blas_kernel()},
       {"threads", threads()}},
      fmt::format("{}: {:.3f} ms a {}, {} MB at the peak ({} data, {} kernels, {})\n", bench.workload, median,
                  timing.unit, peak, timing.data, kernels_name(), app::counted(threads(), "thread")));
}

}  // namespace milgrad::app
