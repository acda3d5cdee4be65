// A folder in which only some files are ours.
#pragma once

#include <dirent.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <set>

namespace milgrad::app {

/// Its list of our files is in the folder too. A name is on the list before its file exists, so a run that
/// is killed leaves none unlisted. Names are relative to the folder.
class OwnFiles {
 public:
  static constexpr const char* list_name = "milgrad-files.txt";

  /// Makes the folder, and locks it. One that is not shared is tidied up after any run that was killed.
  OwnFiles(std::filesystem::path folder, bool is_shared);

  /// Those that are listed and exist.
  std::set<std::string> names() const;
  /// Lists files that are there already.
  void adopt(const std::set<std::string>& names);
  /// Throws if something that is not ours has one of these names.
  void require_free(const std::set<std::string>& names) const;

  /// The writer gets an empty folder. What it leaves there is listed, and moved into place.
  void write(const std::function<void(const std::filesystem::path&)>& writer);
  /// Removes those of our files that pass the test, and the folders that this leaves empty.
  void remove_if(const std::function<bool(const std::string&)>& test);

 private:
  std::filesystem::path folder_;
  std::unique_ptr<DIR, int (*)(DIR*)> lock_{nullptr, closedir};
};

/// The names of all the files below a folder.
std::set<std::string> files_below(const std::filesystem::path& folder);

}  // namespace milgrad::app
