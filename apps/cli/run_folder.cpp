#include <milgrad/apps/cli/run_folder.hpp>

#include <fmt/chrono.h>
#include <sys/file.h>

#include <milgrad/apps/study/runs/migrations.hpp>
#include <milgrad/nn/training/stored_file.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {
namespace {

namespace fs = std::filesystem;

constexpr std::array result_names = {"metrics.json",    "model.safetensors", "checkpoint.safetensors",
                                     "predictions.csv", "attention.csv",     "history.csv",
                                     "results.csv",     "report.html",       "splits.csv",
                                     "embeddings.csv",  "graph.html",        "milgrad-parts",
                                     "fold-models",     "heatmaps",          "report-charts"};

bool is_result(const std::string& name) { return std::ranges::count(result_names, name) > 0; }

/// What a killed run had begun to write: ".NAME.RANDOM.part", for a result or inside a folder of results.
void remove_unfinished_files(const fs::path& folder, bool holds_only_results) {
  for (const auto& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    if (entry.is_directory() && !holds_only_results && is_result(path.filename()))
      remove_unfinished_files(path, true);
    const std::string hidden = path.stem().stem();
    if (path.extension() != ".part" || !hidden.starts_with('.')) continue;
    if (holds_only_results || hidden == ".run.json" || is_result(hidden.substr(1))) fs::remove(path);
  }
}

bool lies_in(const fs::path& path, const fs::path& place) {
  std::error_code absent;
  for (fs::path own = fs::weakly_canonical(path, absent); own.has_relative_path(); own = own.parent_path()) {
    if (fs::equivalent(own, place, absent)) return true;
  }
  return false;
}

bool has_results(const fs::path& folder) {
  return std::ranges::any_of(result_names, [&](const char* name) { return fs::exists(folder / name); });
}

fs::path new_folder(const std::string& command) {
  const std::time_t now = std::time(nullptr);
  const std::string name = fmt::format("runs/{}-{:%Y%m%d-%H%M%S}", command, *std::localtime(&now));
  fs::create_directories("runs");
  fs::path path = name;
  for (int attempt = 2; !fs::create_directory(path); ++attempt) path = fmt::format("{}-{}", name, attempt);
  return path;
}

/// Bytes that are not UTF-8 are replaced. All beyond ASCII is escaped, so it cannot steer a terminal.
std::string as_text(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

void print_results(const Flags& flags, const Json& results, const std::string& summary) {
  fmt::print("{}", flags.json ? as_text(results) : printable(summary));
}

}  // namespace

/// A run that failed before its first result binds no other, unless it is of format version 1, whose defaults
/// only its run.json can bring back.
Json run_to_go_on_with(const Flags& flags) {
  const auto has = [&](const char* name) { return fs::exists(flags.out / name); };
  if (flags.out.empty() || flags.overwrite || !has("run.json")) return {};
  const bool joins_shards =
      has("milgrad-parts") && !has("metrics.json") && !fs::is_empty(flags.out / "milgrad-parts");
  if (!flags.resume && flags.shards == 1 && !joins_shards) return {};
  Json run = Json::parse(io::open_file(flags.out / "run.json"), nullptr, false);
  const bool is_whole =
      run.contains("format_version") && run.contains("settings") && run["settings"].is_object();
  if (flags.shards == 1 && !has_results(flags.out) && !(is_whole && run["format_version"] == 1)) return {};
  require(is_whole, "{}: its run.json is damaged", flags.out.string());
  return run;
}

RunFolder::RunFolder(const Flags& given, Json settings, const CheckedData* data)
    : flags(given), settings_(std::move(settings)), path_(flags.out) {
  for (const std::string& condition : flags.read.where) rows_.push_back({"where", condition});
  if (data != nullptr) {
    for (const Schema::Column& column : data->data.schema.columns)
      rows_.push_back({column.role + " column", column.name});
    settings_["task"] = data->data.task;
    settings_["stretch"] = data->data.imaging.stretch;
    settings_["data_fingerprint"] = fmt::format("{:016x}", data->fingerprint);
    settings_["splits_fingerprint"] =
        data->splits.empty() ? Json() : Json(detail::fingerprint_of(data->splits));
  }
  require(!path_.empty() || (!flags.resume && flags.shards == 1),
          "--resume and --shard need --out, the run's folder");
  require(flags.shards == 1 || !flags.overwrite,
          "a shard cannot --overwrite: it would remove the other shards' results");
  if (path_.empty()) path_ = new_folder(flags.command);
  std::error_code error;
  fs::create_directories(path_, error);
  require(!error, "--out {}: it cannot be made a folder: {}", path_.string(), error.message());
  lock();

  if (flags.overwrite) clear();
  if (flags.resume && !fs::exists(path_ / "run.json"))
    inform(fmt::format("note: {} holds no run to resume, so this one starts afresh", path_.string()));
  if (const Json stored = run_to_go_on_with(flags); !stored.is_null()) {
    io::naming_file(path_, [&] { go_on_with(stored, data); });
  } else {
    require(!has_results(path_),
            "{} holds another run's results: choose another --out, or give --resume or --overwrite",
            path_.string());
  }
  io::write_file(path_ / "run.json", as_text({{"format_version", detail::format_version},
                                              {"command", flags.command},
                                              {"settings", settings_}}));
}

/// Shards share the folder; any other run has it alone, and tidies up after one that was killed.
void RunFolder::lock() {
  lock_.reset(opendir(path_.c_str()));
  const bool locked =
      lock_ && flock(dirfd(lock_.get()), (flags.shards > 1 ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0;
  // Some file systems have no locks.
  require(locked || errno != EWOULDBLOCK, "another milgrad is still at work in {}", path_.string());
  if (locked && flags.shards == 1) remove_unfinished_files(path_, false);
}

void RunFolder::clear() const {
  std::vector<fs::path> inputs = {flags.data,        flags.model_file,     flags.init,
                                  flags.read.labels, flags.read.instances, flags.splits};
  inputs.insert(inputs.end(), flags.read.more_labels.begin(), flags.read.more_labels.end());
  for (const fs::path& run : flags.runs) inputs.push_back(run / "metrics.json");
  for (const char* name : {"model.safetensors", "fold-models"}) {  // MODEL may be a run's folder
    if (!flags.model_file.empty()) inputs.push_back(flags.model_file / name);
  }
  for (const char* name : result_names) {
    for (const fs::path& input : inputs) {
      require(input.empty() || !lies_in(input, path_ / name),
              "--overwrite would remove {}, which this run reads; choose another --out", input.string());
    }
  }
  for (const char* name : result_names) fs::remove_all(path_ / name);
}

void RunFolder::go_on_with(const Json& run, const CheckedData* data) {
  detail::require_known_version(run["format_version"].dump());
  require(run.value("command", Json()) == flags.command,
          "it holds the results of another command; choose another --out");
  const bool is_older = run["format_version"] < 3;
  const Json stored = is_older ? detail::upgraded_settings(run["settings"]) : run["settings"];
  // A run that began in an older format keeps its fingerprint of the data. That was of the bags before any
  // were tied or joined, so then only the fingerprint in each part or checkpoint can be compared.
  const Json fingerprint = stored.value("data_fingerprint", Json());
  const bool is_comparable = data != nullptr && data->copies.empty() && flags.read.level != "patient";
  if (is_comparable && fingerprint != settings_["data_fingerprint"] &&
      fingerprint == detail::older_data_fingerprint(data->data.bags))
    settings_["data_fingerprint"] = fingerprint;
  Json own = settings_;
  if (is_older && !is_comparable) own.erase("data_fingerprint");
  const bool is_one_fit = (flags.command == "train" || flags.command == "mnist") && own["members"] == 1 &&
                          own["calibrate"] == false;
  const bool grows =
      is_one_fit && own["epochs"] > stored.value("epochs", Json()) &&
      detail::can_be_extended({.cosine_schedule = own["cosine_schedule"], .averaging = own["averaging"]});
  if (grows) own.erase("epochs");
  detail::require_same_settings(stored, own);

  if (!grows && fs::exists(path_ / "metrics.json")) return;
  // The model is about to change, so what was made from it is out of date.
  for (const char* name : {"metrics.json", "predictions.csv", "attention.csv", "embeddings.csv", "heatmaps",
                           "report.html", "report-charts", "graph.html"})
    fs::remove_all(path_ / name);
}

JobOptions RunFolder::jobs(const std::string& noun, const std::shared_ptr<Progress>& progress) const {
  return {path_ / "milgrad-parts", flags.shard, flags.shards, [=](Index done, Index count) {
            progress->announce(fmt::format("{} {}/{}  {:.1f} s", noun, done, count, progress->seconds()),
                               double(done) / double(count));
          }};
}

void RunFolder::finish(Json results, const std::string& summary, const Report* report) const {
  Report::Rows rows = rows_;
  for (const auto& [name, value] : settings_.items())
    rows.push_back({name, value.is_string() ? value.get<std::string>()
                                            : value.dump(-1, ' ', false, Json::error_handler_t::replace)});
  if (report != nullptr) report->write(path_ / "report.html", rows);
  results.update({{"command", flags.command},
                  {"version", MILGRAD_VERSION},
                  {"kernels", kernels_name()},
                  {"threads", threads()},
                  {"settings", settings_}});
  io::write_file(path_ / "metrics.json", as_text(results));
  print_results(flags, results,
                summary + fmt::format("\nThe results are in {}{}\n", path_.string(),
                                      report != nullptr ? "; open report.html there." : ""));
}

void RunFolder::finish_shard() const {
  print_results(
      flags, {{"command", flags.command}, {"shard", flags.shard}, {"shards", flags.shards}},
      fmt::format(
          "Shard {} of {} is done. When all are, run the same command without --shard to join them.\n",
          flags.shard, flags.shards));
}

void finish_without_files(const Flags& flags, const Json& results, const std::string& summary) {
  flags.out.empty() ? print_results(flags, results, summary)
                    : RunFolder(flags, Json::object()).finish(results, summary);
}

}  // namespace milgrad::app
