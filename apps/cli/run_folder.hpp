#pragma once

#include <dirent.h>

#include <milgrad/apps/cli/data.hpp>
#include <milgrad/apps/cli/terminal.hpp>
#include <milgrad/apps/study/report/report.hpp>
#include <milgrad/apps/study/runs/recipe_description.hpp>
#include <milgrad/milgrad.hpp>

namespace milgrad::app {

using detail::Json, detail::mapped;

/// The --out folder of one run. It never lets a run overwrite, or go on from, the results of another.
class RunFolder {
 public:
  /// `settings` and `data` decide the results. They are stored, and compared when a run goes on.
  RunFolder(const Flags& given, Json settings, const CheckedData* data = nullptr);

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
  void go_on_with(const Json& stored, const CheckedData* data);

  Json settings_;
  Report::Rows rows_;  // how the data was read, for the report
  std::filesystem::path path_;
  std::unique_ptr<DIR, int (*)(DIR*)> lock_{nullptr, closedir};
};

/// The run.json that these flags go on with, or null.
Json run_to_go_on_with(const Flags& flags);

/// For a command that needs no folder: it writes one only if --out is given.
void finish_without_files(const Flags& flags, const Json& results, const std::string& summary);

}  // namespace milgrad::app
