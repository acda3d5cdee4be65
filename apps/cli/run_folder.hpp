#pragma once

#include <milgrad/apps/cli/flags.hpp>
#include <milgrad/apps/cli/terminal.hpp>
#include <milgrad/apps/study/report/report.hpp>
#include <milgrad/apps/study/runs/recipe_description.hpp>
#include <milgrad/milgrad.hpp>

namespace milgrad::app {

using detail::Json, detail::mapped;

/// The --out folder of one run. It never lets a run overwrite, or go on from, the results of another.
class RunFolder {
 public:
  /// `settings` is all that decides the results. It is stored, and compared when a run goes on.
  /// `data` is for a run of an older format, which has another fingerprint of it.
  RunFolder(const Flags& given, Json settings, const DataCheck* data = nullptr);
  ~RunFolder();
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;

  /// Those of the stored run that these flags go on with; null if there is none.
  static Json settings_to_go_on_with(const Flags& flags);

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  /// For folds, members or a grid's cells: saved here, shared as --shard says, and counted as `noun`.
  JobOptions jobs(const std::string& noun,
                  const std::shared_ptr<Progress>& progress = std::make_shared<Progress>()) const;

  /// Writes any report, and then metrics.json, which marks the run as finished. It prints the results.
  void finish(Json results, const std::string& summary, const Report* report = nullptr) const;
  /// Says that this shard is done, and how to join the shards.
  void finish_shard() const;

  const Flags& flags;

 private:
  void lock();
  void clear() const;
  void go_on_with(const Json& stored, const DataCheck* data);

  Json settings_;
  std::filesystem::path path_;
  int lock_ = -1;
};

/// For a command that needs no folder: it writes one only if --out is given.
void finish_without_files(const Flags& flags, const Json& results, const std::string& summary);

}  // namespace milgrad::app
