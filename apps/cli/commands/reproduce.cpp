// The paper's MNIST-bags experiment: methods by bag length by number of training bags, over several seeds.
#include <milgrad/apps/cli/commands/mnist_task.hpp>

namespace milgrad::app {
namespace {

struct Cell {
  Index length;
  std::string model;
  Index bags;
  std::vector<double> aucs = {};

  Tensor values() const { return Tensor::from({std::ssize(aucs)}, aucs, DType::float64); }
  double mean() const { return milgrad::mean(values()).item(); }
  std::optional<double> standard_error() const {
    return aucs.size() < 2 ? std::nullopt : std::optional(sqrt(var(values()) / double(aucs.size())).item());
  }
};

/// The run of `milgrad mnist` with the same flags and seed, on one thread. All methods get the same bags.
double test_auc(const Mnist& images, const Cell& cell, const Flags& flags, std::uint64_t seed) {
  const MnistBagOptions options{.count = cell.bags,
                                .target = flags.bags.target,
                                .mean_length = double(cell.length),
                                .length_deviation = double(cell.length) / 5};
  const auto [train, test] = sample_bags(images, options, flags.test_bags, seed);
  Recipe recipe = plain_recipe(train);
  recipe.architecture.model = cell.model;
  recipe.training.epochs = flags.epochs;
  recipe.training.seed = seed;
  recipe.normalization = mnist_normalization();
  return evaluate(predict(*fit_recipe(train, recipe).model.network, test.bags), labels_of(test.bags))
      .auc.value();
}

/// The table and the curves for one bag length. Returns the table as text.
std::string present_length(Report& report, const std::vector<Cell>& cells, Index length) {
  std::vector<Series> curves;
  Report::Rows rows = {{"training bags"}};
  for (const Cell& cell : cells) {
    if (cell.length != length) continue;
    if (curves.empty() || curves.back().name != cell.model) {
      curves.push_back({cell.model, {}});
      rows.push_back({cell.model});
    }
    if (curves.size() == 1) rows[0].push_back(std::to_string(cell.bags));
    const std::optional<double> error = cell.standard_error();
    curves.back().points.push_back({double(cell.bags), cell.mean(), error.value_or(0)});
    rows.back().push_back(rounded(cell.mean()) + (error ? fmt::format(" ± {:.3f}", *error) : ""));
  }
  const std::string title = fmt::format("Mean bag length {}", length);
  report.chart(fmt::format("length-{}", length),
               {fmt::format("Test AUC, mean bag length {}", length), "training bags", "AUC", curves});
  report.table(title, rows);
  return "\n" + title + "\n" + aligned(rows);
}

template <class T>
std::vector<T> chosen(std::vector<T> given, const std::vector<T>& usual) {
  std::sort(given.begin(), given.end());
  given.erase(std::unique(given.begin(), given.end()), given.end());
  return given.empty() ? usual : given;
}

}  // namespace

void run_reproduce(const Flags& flags) {
  using Numbers = std::vector<Index>;
  const Numbers lengths = chosen(flags.lengths, flags.full ? Numbers{10, 50, 100} : Numbers{10});
  const Numbers counts = chosen(
      flags.bag_counts, flags.full ? Numbers{50, 100, 150, 200, 300, 400, 500} : Numbers{50, 100, 200});
  const std::vector<std::string> models = chosen(flags.models, model_names());
  require(flags.test_bags >= 2, "an AUC needs at least 2 test bags");
  std::vector<Cell> cells;
  for (const Index length : lengths) {
    for (const std::string& model : models) {
      for (const Index count : counts) cells.push_back({length, model, count});
    }
  }
  const Mnist images = load_images(flags);
  const RunFolder folder(flags, {{"dataset", images.name},
                                 {"models", models},
                                 {"lengths", lengths},
                                 {"bags", counts},
                                 {"seeds", flags.seeds},
                                 {"seed", flags.seed},
                                 {"epochs", flags.epochs},
                                 {"target_number", flags.bags.target},
                                 {"num_bags_test", flags.test_bags}});

  const auto job = [&](Index i) {
    const double area = test_auc(images, cells[i % cells.size()], flags, flags.seed + i / cells.size());
    return NamedTensors{{"auc", Tensor::full({}, area, DType::float64)}};
  };
  const auto runs = detail::run_jobs(std::ssize(cells) * flags.seeds, job, folder.jobs("run"));
  if (!runs) return folder.finish_shard();
  for (std::size_t i = 0; i < runs->size(); ++i)
    cells[i % cells.size()].aucs.push_back((*runs)[i].at("auc").item());

  const std::string method =
      fmt::format("Mean test AUC ± its standard error over {}, on {} balanced test bags of {}.",
                  app::counted(flags.seeds, "seed"), flags.test_bags, dataset_title(images));
  Report report("The MNIST-bags experiment", method);
  if (!images.notice.empty()) report.notice(images.notice);
  std::string summary = method + "\n", csv = "model,mean_bag_length,train_bags,auc,standard_error\n";
  for (const Index length : lengths) summary += present_length(report, cells, length);
  Json rows = Json::array();
  for (const Cell& cell : cells) {
    rows.push_back({{"model", cell.model},
                    {"mean_bag_length", cell.length},
                    {"train_bags", cell.bags},
                    {"auc", cell.mean()},
                    {"standard_error", as_json(cell.standard_error())},
                    {"aucs", cell.aucs}});
    csv += fmt::format("{},{},{},{},{}\n", cell.model, cell.length, cell.bags, cell.mean(),
                       cell.standard_error() ? fmt::to_string(*cell.standard_error()) : "");
  }
  io::write_file(folder / "results.csv", csv);
  folder.finish({{"dataset", images.name}, {"results", rows}}, summary, &report);
}

}  // namespace milgrad::app
