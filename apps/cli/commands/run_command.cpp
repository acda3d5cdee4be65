#include <milgrad/apps/cli/run_command.hpp>

#include <milgrad/apps/bench/workloads.hpp>
#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/study/files/comparison.hpp>

namespace milgrad::app {
namespace {

void split_flags(Parser& p, Flags& f) {
  p.group = "Your own splits";
  p.flag("--split-column", "COLUMN", "It holds train, val or test; or, for cv, each bag's fold",
         assign_to(f.plan.split_column));
  p.flag("--splits", "PATH", "A run's splits.csv, CLAM's splits_0.csv, or a folder of those",
         assign_to(f.splits));
}

void result_flags(Parser& p, Flags& f) {
  p.group = "Results";
  p.flag("--by", "COLUMN", "The metrics for each of its values too", append_to(f.plan.by));
  p.toggle("--heatmaps", f.presentation.heatmaps, "A PNG and a GeoJSON file for each bag with coordinates");
  p.toggle("--embeddings", f.presentation.embeddings, "Each bag's pooled vector");
}

void folds_flags(Parser& p, Flags& f) {
  p.group = "Cross-validation";
  p.number("--folds", f.plan.folds, 2, 100'000, "Folds (10)");
  p.number("--repeats", f.plan.repeats, 1, 1000, "Repeats, each with new folds (1)");
  p.flag("--leave-out", "COLUMN", "A fold for each of its values, such as the sites",
         assign_to(f.plan.leave_out));
  shard_flag(p, f);
}

void model_argument(Parser& p, Flags& f) {
  p.flag("MODEL", "", "A model file, a run's folder or a PyTorch checkpoint", assign_to(f.model_file));
}

void encoder_flag(Parser& p, Flags& f) {
  p.flag("--encoder", "NAME", "A pretrained encoder's folder, or its name on the hub",
         [&f](const std::string& name) { f.settings["encoder"] = name; });
}

void resume_flag(Parser& p, Flags& f) { p.toggle("--resume", f.resume, "Go on with the run in --out"); }

void runs_argument(Parser& p, Flags& f) {
  p.flag("RUN...", "", "Two or more folders of cv, predict or train runs; each is set against the first",
         append_to(f.runs));
}

void export_flags(Parser& p, Flags& f) {
  p.flag("FILE", "", "The safetensors file to write", assign_to(f.export_file));
  p.group = "Export";
  p.choice("--format", {"pytorch", "milgrad"},
           "milgrad copies a model without an older file's hashes of patients", assign_to(f.export_format));
  p.toggle("--attention-w", f.attention_w,
           "Call the gated network's last attention layer attention_w, as upstream now does");
}

void workload_flags(Parser& p, Flags& f) {
  p.choice("WORKLOAD", workload_names, "What to time", assign_to(f.workload));
  p.group = "Workload";
  p.number("--widths", f.widths, 0.1, 10, "Every hidden layer is so many times as wide (1)");
}

Shown compare_command(const Flags& flags) {
  Store store = store_for(flags);
  return write_comparison(store, compare_runs(flags.runs, flags.seed), flags.seed);
}

Shown bench_command(const Flags& flags) {
  Store store = store_for(flags, false);
  return run_bench({flags.workload, flags.widths, flags.seed, flags.mnist}, store);
}

std::vector<Command> all_commands() {
  std::vector<Command> all = demo_commands();
  all.insert(all.end(), {{"check",
                          "Describe the data, and list every problem in it",
                          "features/ --labels labels.csv",
                          {data_flags, split_flags},
                          check_command},
                         {"train",
                          "Train one model",
                          "bags.csv --validation 0.2 --out runs/model",
                          {data_flags, split_flags, result_flags, training_flags},
                          study_command},
                         {"cv",
                          "Cross-validate",
                          "bags.csv --folds 5 --repeats 3",
                          {data_flags, split_flags, result_flags, folds_flags, training_flags},
                          study_command},
                         {"predict",
                          "Score bags and their instances",
                          "runs/model new_bags.csv",
                          {model_argument, data_flags, encoder_flag, result_flags},
                          study_command},
                         {"extract",
                          "Write a pretrained encoder's features of each bag",
                          "slides/ --tile 224 --out features",
                          {file_flags, encoder_flag, resume_flag},
                          extract_command},
                         {"compare",
                          "Compare runs on the same bags, with paired intervals",
                          "runs/mean runs/attention",
                          {runs_argument},
                          compare_command},
                         {"export",
                          "Write a model's weights under PyTorch's names",
                          "runs/model/model.safetensors pytorch.safetensors",
                          {model_argument, export_flags},
                          export_command},
                         {"bench",
                          "Time a workload",
                          "train-10 --profile",
                          {workload_flags, mnist_source_flags},
                          bench_command}});
  return all;
}

}  // namespace
}  // namespace milgrad::app

int milgrad::run_command(int argc, const char* const* argv) {
  return app::run_one_of(app::all_commands(), argc, argv);
}
