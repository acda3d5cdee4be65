// Independent jobs, such as folds, on all cores or spread over several processes.
#pragma once

#include <milgrad/core.hpp>

namespace milgrad {

struct JobOptions {
  /// If set, each finished job is saved here, and a job that is here already does not run again.
  std::filesystem::path folder = {};
  /// Run only every `shards`-th job, starting from job `shard`, which counts from 1.
  int shard = 1, shards = 1;
  /// Called after each job, by one thread at a time.
  std::function<void(Index done, Index count)> on_progress = nullptr;
};

namespace detail {

struct RunDescription;

/// Each job runs on one thread, so its result does not depend on the thread count or the sharding.
/// Returns all the results, or nothing for one shard of several. A stored job runs again unless `is_whole`.
std::optional<std::vector<NamedTensors>> run_jobs(Index count, const std::function<NamedTensors(Index)>& job,
                                                  const JobOptions& options,
                                                  const RunDescription* run = nullptr,
                                                  const std::function<bool(Index)>& is_whole = nullptr);

}  // namespace detail
}  // namespace milgrad
