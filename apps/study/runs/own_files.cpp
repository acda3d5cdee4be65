#include <milgrad/apps/study/runs/own_files.hpp>

#include <sys/file.h>
#include <unistd.h>

#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view unfinished_prefix = ".milgrad-new-";

/// Where files are written before they get their place. It goes with its scope.
struct UnfinishedFolder {
  explicit UnfinishedFolder(const fs::path& parent)
      : path(parent / (std::string(unfinished_prefix) + "XXXXXX")) {
    if (mkdtemp(path.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot write in " + parent.string());
  }
  ~UnfinishedFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
  std::string path;
};

std::string lines_of(const std::set<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += name + "\n";
  return text;
}

bool is_there(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

}  // namespace

std::set<std::string> files_below(const fs::path& folder) {
  std::set<std::string> names;
  if (!fs::is_directory(folder)) return names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) names.insert(entry.path().lexically_relative(folder));
  }
  return names;
}

OwnFiles::OwnFiles(fs::path folder, bool is_shared) : folder_(std::move(folder)) {
  std::error_code error;
  fs::create_directories(folder_, error);
  require(!error, "{} cannot be made a folder: {}", folder_.string(), error.message());
  lock_.reset(opendir(folder_.c_str()));
  const bool is_locked = lock_ && flock(dirfd(lock_.get()), (is_shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0;
  // Some file systems have no locks.
  require(is_locked || errno != EWOULDBLOCK, "another milgrad is still at work in {}", folder_.string());
  if (is_shared || !is_locked) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (entry.path().filename().string().starts_with(unfinished_prefix)) fs::remove_all(entry);
  }
  remove_if([](const std::string&) { return false; });  // a name whose file is gone is free again
}

/// A line that leads out of the folder is passed over: the list may have come from anywhere.
std::set<std::string> OwnFiles::names() const {
  std::set<std::string> all;
  std::ifstream list(folder_ / list_name);
  for (std::string name; std::getline(list, name);) {
    const fs::path path = name;
    const bool stays_inside = path.is_relative() && std::count(path.begin(), path.end(), "..") == 0;
    if (stays_inside && fs::is_regular_file(folder_ / path)) all.insert(name);
  }
  return all;
}

/// Shards add to the list at the same time, so the lines are appended in one write.
void OwnFiles::adopt(const std::set<std::string>& names) {
  const std::string lines = lines_of(names);
  std::ofstream list(folder_ / list_name, std::ios::app);
  if (!list.write(lines.data(), std::ssize(lines)).flush())
    throw std::runtime_error("cannot write " + (folder_ / list_name).string());
}

void OwnFiles::require_free(const std::set<std::string>& wanted) const {
  std::set<std::string> taken = wanted;
  std::erase_if(taken, [&](const std::string& name) { return !is_there(folder_ / name); });
  if (taken.empty()) return;
  const std::set<std::string> own = names();
  for (const std::string& name : taken)
    require(own.contains(name),
            "{} is in the way, and no run of milgrad wrote it: move it, or choose another folder",
            (folder_ / name).string());
}

void OwnFiles::write(const std::function<void(const fs::path&)>& writer) {
  const UnfinishedFolder unfinished(folder_);
  writer(unfinished.path);
  const std::set<std::string> written = files_below(unfinished.path);
  require_free(written);
  adopt(written);
  for (const std::string& name : written) {
    fs::create_directories((folder_ / name).parent_path());
    fs::rename(fs::path(unfinished.path) / name, folder_ / name);
  }
}

void OwnFiles::remove_if(const std::function<bool(const std::string&)>& test) {
  std::set<std::string> kept;
  for (const std::string& name : names()) {
    if (!test(name)) {
      kept.insert(name);
      continue;
    }
    fs::remove(folder_ / name);
    const fs::path parent = fs::path(name).parent_path();
    if (!parent.empty() && fs::is_empty(folder_ / parent)) fs::remove(folder_ / parent);
  }
  if (fs::exists(folder_ / list_name)) io::write_file(folder_ / list_name, lines_of(kept));
}

}  // namespace milgrad::app
