// A folder with a file, or a folder of images, for each bag. Bags come from the listing: no id is made into a
// path.
#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::detail {
namespace {

namespace fs = std::filesystem;

bool is_bag(const fs::path& path) {
  return fs::is_directory(path) || is_one_of(extension_of(path), ".npy .h5 .hdf5 .csv .tsv");
}

std::string id_of(const fs::path& path) {
  if (fs::is_directory(path)) return (path.has_filename() ? path : path.parent_path()).filename().string();
  return (lower_case(path.extension().string()) == ".gz" ? path.stem() : path).stem().string();
}

std::vector<fs::path> list_bags(const fs::path& folder, const ReadOptions& options, Reading& reading) {
  if (!fs::is_directory(folder)) return {folder};
  std::vector<fs::path> bags, others;
  for (const fs::path& path : entries_of(folder)) {
    std::error_code absent;
    if (!fs::equivalent(path, options.labels, absent)) (is_bag(path) ? bags : others).push_back(path);
  }
  for (const fs::path& path : others) {
    if (bags.empty() && is_one_of(extension_of(path), ".png .jpg .jpeg")) return {folder};
    const std::string advice = foreign_format_advice(path);
    if (!advice.empty() && bags.empty()) fail("{} is {}", path.filename().string(), advice);
  }
  require(!bags.empty(), "the folder holds no bags: no .npy, .h5 or .csv files, and no folders of images");
  if (!others.empty()) {
    const std::string advice = foreign_format_advice(others[0]);
    reading.notes.push_back(
        fmt::format("not taken for bags: {}, such as {}{}", counted(others.size(), "file"),
                    in_quotes(others[0].filename().string()), advice.empty() ? "" : ", " + advice));
  }
  return bags;
}

Bag read_bag(const fs::path& path, const ReadOptions& options, Reading& reading) {
  require_utf8(id_of(path), "its name");
  if (fs::is_directory(path)) return read_image_bag(path, reading.image_bits);
  if (extension_of(path) == ".npy") return read_npy_bag(path);
  if (is_one_of(extension_of(path), ".h5 .hdf5")) return read_hdf5_bag(path);
  return read_csv_bag(path, options, reading.data.feature_names, reading.notes);
}

/// Some programs save a colour image that happens to be grey with one channel.
void make_grey_bags_colour(Bags& bags) {
  const auto has_channels = [](const Bag& bag, Index count) {
    return !bag.instance_names.empty() && bag.shape[1] == count;
  };
  if (std::none_of(bags.begin(), bags.end(), [&](const Bag& bag) { return has_channels(bag, 3); })) return;
  for (Bag& bag : bags) {
    if (!has_channels(bag, 1)) continue;
    bag.shape[1] = 3;
    bag.read = [grey = bag.read, shape = bag.shape](Index begin, Index end) {
      return broadcast_to(grey(begin, end), shape.with(0, end - begin)).contiguous();
    };
  }
}

/// Shapes that are valid, but most likely not what was meant.
void question_layout(bool all_csv, Reading& reading) {
  const Bags& bags = reading.data.bags;
  if (bags.size() < 3 || !reading.problems.empty()) return;
  const auto all = [&](auto holds) { return std::all_of(bags.begin(), bags.end(), holds); };
  const auto row = [](const Bag& bag, Index k) { return bag.read(k, k + 1).to_vector(); };
  if (all([](const Bag& bag) { return bag.size() == 1; })) {
    reading.notes.push_back(
        fmt::format("every bag has one instance, of {}: is the first axis really the instances'?",
                    bags[0].instance_shape()));
  } else if (all_csv && reading.data.feature_names.empty() &&
             all([&](const Bag& bag) { return row(bag, 0) == row(bags[0], 0); }) &&
             !all([&](const Bag& bag) { return row(bag, bag.size() - 1) == row(bags[0], 0); })) {
    reading.problems.emplace_back(
        "every file starts with the same row of numbers. If it is a header, remove it or put letters in its "
        "names; if it is an instance, add a header above it");
  }
}

}  // namespace

void read_folder(const fs::path& path, const ReadOptions& options, Reading& reading) {
  std::map<std::string, fs::path> seen;
  for (const fs::path& file : list_bags(path, options, reading)) {
    const std::string id = id_of(file);
    if (!seen.emplace(id, file).second) {
      reading.problems.push_back(fmt::format("bag {} has duplicate files: {} and {}", in_quotes(id),
                                             seen[id].string(), file.string()));
      continue;
    }
    Bag bag;
    try {
      naming_file(file, [&] {
        Bag found = read_bag(file, options, reading);
        require(found.size() > 0, "bag {} is empty", in_quotes(id));
        bag = std::move(found);
      });
    } catch (const Error& error) {
      reading.problems.emplace_back(error.what());
    }
    bag.id = id;
    reading.data.bags.push_back(std::move(bag));
    reading.labels.emplace_back();
  }
  make_grey_bags_colour(reading.data.bags);
  question_layout(
      std::all_of(seen.begin(), seen.end(),
                  [](const auto& bag) { return is_one_of(extension_of(bag.second), ".csv .tsv"); }),
      reading);
}

}  // namespace milgrad::detail
