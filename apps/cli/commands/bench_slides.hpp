#pragma once

#include <filesystem>

namespace milgrad::app {

/// A temporary folder with labels.csv and 16 bags of 10,000 x 1024 random float16, 330 MB in all.
class SlideFolder {
 public:
  SlideFolder();
  ~SlideFolder();
  SlideFolder(const SlideFolder&) = delete;
  SlideFolder& operator=(const SlideFolder&) = delete;
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace milgrad::app
