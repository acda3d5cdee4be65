#include <milgrad/apps/cli/flags.hpp>
#include <milgrad/apps/cli/terminal.hpp>

namespace milgrad::app {
namespace {

void mnist_task_flags(Parser& p, Flags& f) {
  p.number("--target-number,--target_number", f.demo.bags.target, 0, 255,
           "The digit that makes a bag positive (9)");
  p.number("--num-bags-test,--num_bags_test", f.demo.test_bags, 1, 1'000'000, "Test bags (1000)");
}

void mnist_bags_flags(Parser& p, Flags& f) {
  MnistBagOptions& bags = f.demo.bags;
  p.choice("--sampler", {"balanced", "natural"}, "Half the bags are positive, or the draws are uniform",
           [&bags](const std::string& name) { bags.balanced = name == "balanced"; });
  p.number("--mean-bag-length,--mean_bag_length", bags.mean_length, 1, 1e6, "The mean length of a bag (10)");
  p.number("--std-bag-length,--var_bag_length", bags.length_deviation, 0, 1e6, "Its standard deviation (2)");
  p.number("--num-bags-train,--num_bags_train", bags.count, 1, 1'000'000, "Training bags (200)");
  p.flag("--no-cuda", "", "Has no effect; the paper's script has it", [](const std::string&) {});
}

void grid_flags(Parser& p, Flags& f) {
  const auto numbers = [](const char* flag, std::vector<Index>& list, Index least, Index most) {
    return for_each_item([=, &list](const std::string& text) {
      list.push_back(parse_in_range<Index>(flag, text, least, most));
    });
  };
  p.group = "Grid";
  p.toggle("--full", f.grid.full, "The paper's whole grid, which takes hours");
  p.number("--seeds", f.grid.seeds, 1, 1000, "Runs for each cell (5)");
  p.flag("--models", "LIST", "Which of the paper's six methods (all)",
         for_each_item(append_to(f.grid.models)));
  p.flag("--lengths", "LIST", "Mean bag lengths (10; in full 10,50,100)",
         numbers("--lengths", f.grid.lengths, 1, 10'000));
  p.flag("--bags", "LIST", "Numbers of training bags (50,100,200; in full up to 500)",
         numbers("--bags", f.grid.bag_counts, 2, 100'000));
  p.number("--epochs", f.grid.epochs, 1, 100'000, "Passes over the bags (20)");
  p.toggle("--resume", f.resume, "Go on with the run in --out; give the same flags");
  shard_flag(p, f);
}

Mnist load_images(MnistOptions options) {
  options.on_download = download_progress();
  Mnist images = load_mnist(options);
  if (!images.notice.empty()) warn(images.notice);
  return images;
}

Shown mnist_command(const Flags& flags) {
  Store store = store_for(flags);
  const Mnist images = load_images(flags.mnist);
  Demo demo(images, flags.demo, settings_for(flags, store), load_init(flags));
  show_progress_of(demo.plan.recipe.training);
  inform(fmt::format("Training on {} of {}.", counted(flags.demo.bags.count, "bag"), title_of(images)));
  return run_demo(demo, store);
}

Shown reproduce_command(const Flags& flags) {
  Store store = store_for(flags);
  return run_grid(load_images(flags.mnist), flags.demo, flags.grid, flags.seed, store);
}

}  // namespace

void mnist_source_flags(Parser& p, Flags& f) {
  p.group = "MNIST";
  p.flag("--data", "DIR", "A folder with the four IDX files (or MILGRAD_DATA)", assign_to(f.mnist.data));
  p.toggle("--offline", f.mnist.offline, "Never download (or MILGRAD_OFFLINE=1)");
  p.flag("--mirror", "URL", "Where to download from", assign_to(f.mnist.mirror));
}

std::vector<Command> demo_commands() {
  return {{"mnist",
           "Train and test on MNIST-bags",
           "--model gated_attention --recipe augmented --num-bags-train 50",
           {mnist_source_flags, mnist_task_flags, mnist_bags_flags, training_flags},
           mnist_command},
          {"reproduce",
           "Run the paper's MNIST-bags experiment",
           "--bags 50,100 --seeds 3",
           {mnist_source_flags, mnist_task_flags, grid_flags},
           reproduce_command}};
}

}  // namespace milgrad::app
