#include <milgrad/apps/study/jobs.hpp>

#include <mutex>

#include <milgrad/nn/training/description.hpp>
#include <milgrad/nn/training/stored_file.hpp>
#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad {

std::optional<std::vector<NamedTensors>> detail::run_jobs(Index count,
                                                          const std::function<NamedTensors(Index)>& job,
                                                          const JobOptions& options,
                                                          const RunDescription* run,
                                                          const std::function<bool(Index)>& is_whole) {
  require(options.shard >= 1 && options.shard <= options.shards, "shard {}/{}: shards count from 1 to {}",
          options.shard, options.shards, options.shards);
  const bool saving = !options.folder.empty();
  require(saving || options.shards == 1, "shards need a folder to keep their results in");
  if (saving) std::filesystem::create_directories(options.folder);

  const Index own = (count - options.shard + options.shards) / options.shards;
  std::vector<NamedTensors> results(count);
  std::mutex progress;
  Index done = 0;
  parallel_jobs(own, [&](Index turn) {
    const Index i = turn * options.shards + options.shard - 1;
    const std::filesystem::path path = options.folder / fmt::format("{}.safetensors", i + 1);
    if (saving && std::filesystem::exists(path)) {
      const Safetensors part = load_safetensors(path);
      io::naming_file(path, [&] {
        require_stamp(part, "part");
        if (run != nullptr) run->require_same_as(part);
      });
      // Format version 1 kept nothing beside the part.
      if (!is_whole || part.metadata.at("format_version") == "1" || is_whole(i)) results[i] = part.tensors;
    }
    if (results[i].empty()) {
      Safetensors part{results[i] = job(i), {}};
      if (run != nullptr) run->write_to(part);
      if (saving) save_stamped(path, "part", part);
    }
    const std::lock_guard lock(progress);
    if (options.on_progress) options.on_progress(++done, own);
  });
  if (options.shards > 1) return std::nullopt;
  return results;
}

}  // namespace milgrad
