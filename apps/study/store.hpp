// Where a run is kept. Nothing else knows its folder, its lock, or what older versions wrote there.
#pragma once

#include <set>

#include <milgrad/apps/study/model_file.hpp>

namespace milgrad {

namespace app {
struct RunIdentity;
class OwnFiles;
}  // namespace app

/// For independent jobs, such as folds, on all cores or spread over several processes.
struct JobOptions {
  /// If set, each finished job is saved here, and a job that is here already does not run again.
  std::filesystem::path folder = {};
  /// Run only every `shards`-th job, starting from job `shard`, which counts from 1.
  int shard = 1, shards = 1;
  /// Called after each job, by one thread at a time.
  std::function<void(Index done, Index count)> on_progress = nullptr;
};

/// It keeps a list of the files that it wrote, and replaces or removes only those. Without a folder, it keeps
/// only the models, in memory.
class Store {
 public:
  /// What becomes of a run that is in the folder already. With `beside`, the folder's name gets a number.
  enum class IfThere { refuse, resume, overwrite, beside };
  using Writer = std::function<void(const std::filesystem::path& folder)>;
  using OnStep = std::function<void(double share_done)>;

  /// It touches nothing until `begin`. `inputs` are what the run reads: the folder cannot lie in one, and
  /// none is ever removed.
  explicit Store(JobOptions options = {}, IfThere if_there = IfThere::resume,
                 std::vector<std::filesystem::path> inputs = {});
  ~Store();
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  const JobOptions& options() const { return options_; }
  bool has_folder() const { return !options_.folder.empty(); }

  /// For a run that goes on from an older version: the defaults that it began with and that have changed
  /// since, for `make_recipe`; and these options, changed to read images as it did.
  Settings older_defaults() const;
  Imaging as_the_run_began(Imaging imaging) const;

  /// Takes the folder for this run. It refuses to go on from another.
  void begin(const app::RunIdentity& identity);
  /// After `begin`: the kind of run, and its settings as JSON.
  const std::string& command() const { return command_; }
  const std::string& settings() const { return settings_; }

  /// The writer gets an empty folder. What it leaves there is moved into the store's, each file whole.
  void write(const Writer& writer);
  /// For a writer that can go on where it stopped: it gets this folder of the store's, or else an empty path.
  /// The files that it adds are the store's.
  void fill(const std::string& name, const Writer& writer);

  /// Each job runs on one thread, so its result does not depend on the thread count or the sharding. It
  /// returns all the results, or nothing for one shard of several. With `need_models`, job i is fold i + 1,
  /// and runs again if its model is lost.
  std::optional<std::vector<NamedTensors>> run_jobs(
      Index count, const std::function<NamedTensors(Index, const OnStep&)>& job,
      const OnStep& on_step = nullptr, bool need_models = false);

  std::optional<Checkpoint> checkpoint() const;
  void save(const Checkpoint& checkpoint);
  /// As this run's model, or that of its `origin.fold`. The list of the bags that it has seen goes beside it.
  void save(Trained<Model> model);
  /// The run's model, or those of its folds.
  std::vector<Trained<Model>> models() const;

 private:
  void open_folder();
  void start_afresh();
  void remove_if(const std::function<bool(const std::string&)>& test);
  NamedTensors stored_job(Index job, bool needs_model) const;

  JobOptions options_;
  IfThere if_there_;
  std::vector<std::filesystem::path> inputs_;
  std::unique_ptr<app::OwnFiles> files_;
  std::string command_, settings_, id_;
  std::map<Index, Trained<Model>> models_;
};

/// A model file, or the models in the folder of a finished run. Those that lie in their run know the bags
/// that they have seen.
std::vector<Trained<Model>> load_models(const std::filesystem::path& path);
/// What `load_models` reads there, for a Store's `inputs`.
std::vector<std::filesystem::path> files_of_models(const std::filesystem::path& path);
/// Those that a cross-validation kept in this folder, in the order of their folds. It refuses a folder that
/// lacks one of them, or that holds a model of another run.
std::vector<Trained<Model>> load_fold_models(const std::filesystem::path& folder);

}  // namespace milgrad
