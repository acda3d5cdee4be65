#include <milgrad/tensor/runtime/cores.hpp>

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>
#include <thread>
#include <vector>

namespace milgrad::detail {
namespace {

int cores_in_mask() {
#ifdef __linux__
  cpu_set_t allowed;  // under Slurm or taskset, fewer than the machine has
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, int(std::thread::hardware_concurrency()));
}

/// The number that the variable starts with: OMP_NUM_THREADS may be a list, such as "4,2".
std::optional<int> cores_in_variable(const char* name) {
  const char* text = std::getenv(name);
  int count = 0;
  if (text == nullptr || !(std::istringstream(text) >> count) || count < 1) return std::nullopt;
  return count;
}

/// A group may use `quota` microseconds in each `period`. With no limit, the quota is "max" or -1.
std::optional<int> cores_in_quota(const std::filesystem::path& group) {
  double quota = 0, period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  if (quota <= 0 || period <= 0) return std::nullopt;
  return int(std::min(std::ceil(quota / period), 1e6));
}

/// The folders of this process's groups that may limit a resource, and those of their parents.
std::vector<std::filesystem::path> cgroups_for(const std::string& resource,
                                               const std::filesystem::path& root) {
  std::vector<std::filesystem::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is "id:controllers:/path". Version 2 names no controllers.
  std::string id, controllers, path;
  while (getline(groups, id, ':') && getline(groups, controllers, ':') && getline(groups, path)) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + resource + ",") == std::string::npos)
      continue;
    const std::filesystem::path mount = root / "sys/fs/cgroup" / (controllers.empty() ? "" : resource);
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      folders.push_back(mount / group);
      if (group.empty()) break;
    }
  }
  return folders;
}

}  // namespace

std::optional<int> cgroup_cores(const std::filesystem::path& root) {
  std::optional<int> fewest;
  for (const std::filesystem::path& group : cgroups_for("cpu", root)) {
    if (const auto cores = cores_in_quota(group)) fewest = std::min(*cores, fewest.value_or(*cores));
  }
  return fewest;
}

double usable_memory(const std::filesystem::path& root) {
  rlimit own{};
  getrlimit(RLIMIT_AS, &own);
  double least =
      std::min(double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE)), double(own.rlim_cur));
  for (const std::filesystem::path& group : cgroups_for("memory", root)) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      double bytes = 0;
      if (std::ifstream(group / file) >> bytes) least = std::min(least, bytes);  // "max" is no limit
    }
  }
  return least;
}

int usable_cores() {
  int cores = cores_in_mask();
  for (const auto limit :
       {cores_in_variable("OMP_NUM_THREADS"), cores_in_variable("SLURM_CPUS_PER_TASK"), cgroup_cores()}) {
    cores = std::min(cores, limit.value_or(cores));
  }
  return cores;
}

}  // namespace milgrad::detail
