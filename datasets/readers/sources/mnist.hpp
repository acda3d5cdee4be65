#pragma once

#include <filesystem>

#include <milgrad/datasets/mnist_bags.hpp>

namespace milgrad {

struct MnistOptions {
  /// A folder with the four IDX files. If empty: $MILGRAD_DATA, the cache, a download, and last `fallback`.
  std::filesystem::path data = {};
  /// Also set by MILGRAD_OFFLINE=1.
  bool offline = false;
  std::string mirror = "https://ossci-datasets.s3.amazonaws.com/mnist/";
  /// Where Debian's dataset-fashion-mnist lies. Without it, the digits are drawn; another folder must have
  /// images.
  std::filesystem::path fallback = "/usr/share/datasets/fashion-mnist";
  std::function<void(const std::string& file, double share_done)> on_download = nullptr;
};

struct Mnist {
  LabelledImages train, test;
  /// "mnist" or "fashion-mnist", told by the files' checksums, or else "custom"; "drawn" with no files.
  std::string name;
  /// Set if the fallback was taken: why, and how to get the digits.
  std::string notice;
};

Mnist load_mnist(const MnistOptions& options = {});

}  // namespace milgrad
