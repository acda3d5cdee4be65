#pragma once

#include <filesystem>
#include <optional>

namespace milgrad::detail {

/// The fewest that any of these allows: the affinity mask, OMP_NUM_THREADS, SLURM_CPUS_PER_TASK, a CPU quota.
int usable_cores();

/// The tightest CPU quota of this process's cgroups (v1 or v2) and their parents, rounded up to whole cores.
std::optional<int> cgroup_cores(const std::filesystem::path& root = "/");

/// The fewest bytes that any of these allows: the machine, `ulimit -v`, those cgroups and their parents.
double usable_memory(const std::filesystem::path& root = "/");

}  // namespace milgrad::detail
