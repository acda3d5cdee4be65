#include <milgrad/apps/study/store.hpp>

#include <mutex>
#include <numeric>

#include <milgrad/apps/study/runs/layout.hpp>
#include <milgrad/apps/study/runs/migrations.hpp>
#include <milgrad/apps/study/runs/own_files.hpp>
#include <milgrad/apps/study/runs/stored_file.hpp>

namespace milgrad {
namespace {

namespace fs = std::filesystem;
using namespace app;

/// What a run goes on from, as against what it makes of its predictions.
bool is_work(const std::string& name) {
  return name == "run.json" || name.ends_with(".safetensors") || name.starts_with("milgrad-") ||
         name.starts_with("features/");
}

void save_in(const fs::path& file, const std::function<void(const fs::path&)>& save) {
  fs::create_directories(file.parent_path());
  save(file);
}

bool lies_in(const fs::path& path, const fs::path& place) {
  std::error_code absent;
  for (fs::path own = fs::weakly_canonical(fs::absolute(path), absent); own.has_relative_path();
       own = own.parent_path()) {
    if (fs::equivalent(own, place, absent)) return true;
  }
  return false;
}

/// The run in the folder, in today's form, if this one goes on with it; or null. Shards go on with each
/// other, and a last call joins them. A run that failed before it stored any work binds no other, unless it
/// is of format 1, whose defaults only its run.json can bring back.
Json run_to_go_on_with(const JobOptions& options, Store::IfThere if_there) {
  const auto has = [&](const char* name) { return fs::exists(options.folder / name); };
  if (options.folder.empty() || if_there == Store::IfThere::overwrite || if_there == Store::IfThere::beside)
    return {};
  const bool is_shard = options.shards > 1, joins_shards = has("milgrad-parts") && !has("metrics.json");
  if (!has("run.json") || (if_there != Store::IfThere::resume && !is_shard && !joins_shards)) return {};
  Json run = read_json(options.folder / "run.json");
  const bool has_work = has("milgrad-parts") || has("checkpoint.safetensors") || has("metrics.json");
  if (!is_shard && !has_work && !(is_run(run) && run["format_version"] == 1)) return {};
  require(is_run(run), "{}: its run.json is damaged", options.folder.string());
  io::naming_file(options.folder, [&] { require_known_version(run["format_version"].dump()); });
  upgrade_run(run, options.folder);
  return run;
}

/// Returns whether the run has grown, by more epochs.
bool require_same_run(const Json& run, const fs::path& folder, const RunIdentity& identity) {
  require(run["command"] == identity.command,
          "it holds the results of another command; choose another folder");
  Json own = identity.settings;
  const bool has_older_data =
      run["format_version"] < format_version && run["settings"].contains("data_fingerprint");
  if (has_older_data && has_same_data(run, folder, identity)) own.erase("data_fingerprint");
  const bool grows = extends(run["settings"], own);
  if (grows) own.erase("epochs");
  require_same_settings(run["settings"], own);
  require(are_alike(run.value("behaviour", identity.behaviour), identity.behaviour, 1e-3),
          "it is from another run, which differs in its model, optimiser or schedule");
  return grows;
}

}  // namespace

Store::Store(JobOptions options, IfThere if_there, std::vector<fs::path> inputs)
    : options_(std::move(options)), if_there_(if_there), inputs_(std::move(inputs)) {
  require(options_.shard >= 1 && options_.shard <= options_.shards, "shard {}/{}: shards count from 1 to {}",
          options_.shard, options_.shards, options_.shards);
  require(options_.shards == 1 || has_folder(), "shards need a folder to keep their results in");
  require(options_.shards == 1 || if_there != IfThere::overwrite,
          "a shard cannot overwrite: it would remove the other shards' results");
  std::erase(inputs_, fs::path());
  for (const fs::path& input : inputs_)
    require(!has_folder() || !lies_in(options_.folder, input),
            "the results cannot go into {}, which lies in what the run reads, {}: give another {}",
            options_.folder.string(), input.string(), OptionName{"out"});
}

Store::~Store() = default;

Settings Store::older_defaults() const { return changed_defaults(run_to_go_on_with(options_, if_there_)); }

Imaging Store::as_the_run_began(Imaging imaging) const {
  const Json run = run_to_go_on_with(options_, if_there_);
  return run.contains("began_in") ? older_imaging(run, std::move(imaging)) : imaging;
}

void Store::begin(const RunIdentity& identity) {
  command_ = identity.command;
  settings_ = as_text(identity.settings);
  id_ = in_hex(hash_bytes(settings_));
  if (!has_folder()) return;
  open_folder();

  const Json earlier = run_to_go_on_with(options_, if_there_);
  Json run = {{"format_version", format_version}, {"command", command_}, {"settings", identity.settings}};
  if (earlier.is_null()) {
    start_afresh();
  } else {
    const bool grows = io::naming_file(options_.folder,
                                       [&] { return require_same_run(earlier, options_.folder, identity); });
    id_ = earlier.value("id", id_);
    if (earlier.contains("began_in")) run["began_in"] = earlier["began_in"];
    // The model is about to change, so what was made from it is out of date.
    if (options_.shards == 1 && (grows || !fs::exists(options_.folder / "metrics.json")))
      remove_if([&](const std::string& name) {
        return !is_work(name) || (grows && name.starts_with("milgrad-parts/"));
      });
  }
  run["id"] = id_;
  run["behaviour"] = identity.behaviour;
  write([&](const fs::path& folder) { io::write_file(folder / "run.json", as_text(run) + "\n"); });
}

/// What would stop the run at its end stops it now.
void Store::open_folder() {
  const fs::path wanted = options_.folder;
  for (int number = 2; if_there_ == IfThere::beside && !fs::create_directories(options_.folder); ++number)
    options_.folder = fmt::format("{}-{}", wanted.string(), number);
  files_ = std::make_unique<OwnFiles>(options_.folder, options_.shards > 1);
  if (!fs::exists(options_.folder / OwnFiles::list_name)) {
    convert_older_jobs(options_.folder);
    if (is_run(read_json(options_.folder / "run.json"))) files_->adopt(files_of_older_run(options_.folder));
  }
  files_->require_free({"run.json", "metrics.json", "model.safetensors", "checkpoint.safetensors",
                        "predictions.csv", "attention.csv", "history.csv", "splits.csv", "report.html"});
}

void Store::start_afresh() {
  if (if_there_ == IfThere::overwrite) return remove_if([](const std::string&) { return true; });
  const auto is_a_result = [](const std::string& name) {
    return name != "run.json" && !name.starts_with("milgrad-features/");
  };
  require(options_.shards > 1 || std::ranges::none_of(files_->names(), is_a_result),
          "{} holds another run's results: choose another {}, or give {} or {}", options_.folder.string(),
          OptionName{"out"}, OptionName{"resume"}, OptionName{"overwrite"});
}

void Store::remove_if(const std::function<bool(const std::string&)>& test) {
  for (const std::string& name : files_->names()) {
    for (const fs::path& input : inputs_)
      require(!test(name) || !lies_in(options_.folder / name, input),
              "this run would remove {}, which it reads; choose another {}", input.string(),
              OptionName{"out"});
  }
  files_->remove_if(test);
}

void Store::write(const Writer& writer) {
  if (files_) files_->write(writer);
}

void Store::fill(const std::string& name, const Writer& writer) {
  if (!files_) return writer({});
  const std::set<std::string> before = files_below(options_.folder / name);
  writer(options_.folder / name);
  std::set<std::string> added;
  for (const std::string& file : files_below(options_.folder / name)) {
    if (!before.contains(file)) added.insert(fs::path(name) / file);
  }
  files_->adopt(added);
}

/// Empty if the job has to run.
NamedTensors Store::stored_job(Index job, bool needs_model) const {
  if (!has_folder() || !fs::exists(options_.folder / name_of_part(job))) return {};
  const Safetensors part = load_stamped(options_.folder / name_of_part(job), "part");
  const auto run = part.metadata.find("run");
  require(run == part.metadata.end() || run->second == fmt::format("{} {}", id_, job),
          "{} is of another run or fold: remove it, and it is made again",
          (options_.folder / name_of_part(job)).string());
  if (!needs_model || part.metadata.at("format_version") == "1") return part.tensors;  // that kept no models
  const fs::path file = options_.folder / name_of_model(job + 1);
  if (!fs::exists(file)) return {};
  const Origin origin = load_trained(file).origin;
  require(origin.run == id_ && (id_.empty() || origin.fold == job + 1),
          "{} is the model of another run or fold: remove it, and it is trained again", file.string());
  return part.tensors;
}

std::optional<std::vector<NamedTensors>> Store::run_jobs(
    Index count, const std::function<NamedTensors(Index, const OnStep&)>& job, const OnStep& on_step,
    bool need_models) {
  const Index own = (count - options_.shard + options_.shards) / options_.shards;
  std::vector<NamedTensors> results(count);
  std::mutex telling;
  double work_done = 0;
  Index jobs_done = 0;
  parallel_jobs(own, [&](Index turn) {
    const Index i = turn * options_.shards + options_.shard - 1;
    double share_told = 0;
    const auto step = [&](double share) {
      const std::lock_guard lock(telling);
      work_done += share - std::exchange(share_told, share);
      on_step(work_done / double(own));
    };
    results[i] = stored_job(i, need_models);
    if (results[i].empty()) {
      results[i] = job(i, on_step ? OnStep(step) : nullptr);
      const Safetensors part{results[i], {{"run", fmt::format("{} {}", id_, i)}}};
      write([&](const fs::path& folder) {
        save_in(folder / name_of_part(i), [&](const fs::path& file) { save_stamped(file, "part", part); });
      });
    }
    const std::lock_guard lock(telling);
    work_done += 1 - share_told;
    ++jobs_done;
    if (options_.on_progress) options_.on_progress(jobs_done, own);
  });
  if (options_.shards > 1) return std::nullopt;
  return results;
}

std::optional<Checkpoint> Store::checkpoint() const {
  const fs::path file = options_.folder / "checkpoint.safetensors";
  return has_folder() && fs::exists(file) ? std::optional(load_checkpoint(file)) : std::nullopt;
}

void Store::save(const Checkpoint& checkpoint) {
  write([&](const fs::path& folder) { save_checkpoint(folder / "checkpoint.safetensors", checkpoint); });
}

void Store::save(Trained<Model> model) {
  model.origin.run = id_;
  if (!has_folder()) {
    static std::mutex side_by_side;
    const std::lock_guard lock(side_by_side);
    models_[model.origin.fold] = model;
    return;
  }
  const Json seen = {{"bags", model.provenance.bags}, {"patients", model.provenance.patients}};
  write([&](const fs::path& folder) {
    save_in(folder / name_of_seen(model.origin),
            [&](const fs::path& file) { io::write_file(file, seen.dump()); });
  });
  write([&](const fs::path& folder) {
    save_in(folder / name_of_model(model.origin.fold),
            [&](const fs::path& file) { save_trained(file, model); });
  });
}

std::vector<Trained<Model>> Store::models() const {
  if (has_folder()) return load_models(options_.folder);
  std::vector<Trained<Model>> all;
  all.reserve(models_.size());
  for (const auto& entry : models_) all.push_back(entry.second);
  return all;
}

}  // namespace milgrad
