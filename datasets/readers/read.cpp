#include <milgrad/datasets/readers/read.hpp>

#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/datasets/readers/text_table.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad {
namespace {

void read_bags(const std::filesystem::path& path, ReadOptions& options, detail::Reading& reading) {
  const std::string advice = detail::foreign_format_advice(path);
  if (std::filesystem::is_directory(path) ||
      detail::is_one_of(detail::extension_of(path), ".npy .h5 .hdf5")) {
    if (options.labels.empty() && std::filesystem::is_directory(path) &&
        std::filesystem::exists(path / "labels.csv")) {
      options.labels = path / "labels.csv";
      reading.notes.push_back(fmt::format("the labels are from {}", options.labels.string()));
    }
    return detail::read_folder(path, options, reading);
  }
  require(advice.empty(), "{}", advice);
  ReadOptions own = options;
  if (!options.labels.empty()) {  // these two flags are then the sheet's
    own.label_column = own.group_column = "";
    own.labels_required = false;
  }
  detail::read_table(detail::TextTable::from_file(path), path.string(), own, reading);
  options.bag_column.clear();
  options.no_header = false;
}

}  // namespace

DataCheck check_data(const std::filesystem::path& path, const ReadOptions& options) {
  detail::Reading reading;
  ReadOptions rest = options;  // what is left for the label sheet
  try {
    detail::naming_file(path, [&] {
      require(std::filesystem::exists(path), "no such file or folder");
      read_bags(path, rest, reading);
    });
    if (!rest.labels.empty())
      detail::naming_file(rest.labels, [&] { detail::join_label_sheet(rest, reading); });
    detail::assign_classes(rest, reading);
  } catch (const Error& error) {
    reading.problems.emplace_back(error.what());
    reading.data.classes.clear();
  }
  detail::check_contents(reading);
  return std::move(static_cast<DataCheck&>(reading));
}

void DataCheck::require_usable() const {
  constexpr std::size_t shown = 30;
  if (problems.size() == 1) fail("{}", problems[0]);
  require(problems.empty(), "the data has {} problems:\n  {}{}", problems.size(),
          fmt::join(problems.begin(), problems.begin() + Index(std::min(problems.size(), shown)), "\n  "),
          problems.size() > shown ? "\n  ... `milgrad check` lists them all" : "");
}

Dataset read_dataset(const std::filesystem::path& path, const ReadOptions& options) {
  DataCheck check = check_data(path, options);
  check.require_usable();
  return std::move(check.data);
}

std::string detail::foreign_format_advice(const std::filesystem::path& path) {
  const std::string extension = extension_of(path), table = "a CSV table with a row for each instance";
  const auto advice = [&](std::string_view what, std::string_view remedy) {
    return fmt::format("{} ({}), which milgrad does not read; convert it to {}", what, extension, remedy);
  };
  if (is_one_of(extension, ".pt .pth"))
    return advice("a PyTorch file", ".npy: numpy.save(name, torch.load(path).numpy())");
  if (is_one_of(extension, ".xlsx .xls .xlsm .ods"))
    return advice("a spreadsheet", "CSV: save it as 'CSV UTF-8'");
  if (extension == ".arff") return advice("a Weka ARFF file", table);
  if (extension == ".mat") return advice("a MATLAB file", table + ", or a .npy file for each bag");
  if (is_one_of(extension, ".npz .pkl .pickle"))
    return advice("a Python archive", "a .npy file for each bag");
  if (is_one_of(extension, ".parquet .feather .json")) return advice("a data frame", table);
  if (is_one_of(extension, ".dcm .nii .tif .tiff .bmp .svs"))
    return advice("an image", "PNG files, or a .npy file of [K, H, W]");
  return "";
}

Shape detail::bag_shape(const Shape& array) {
  if (array.rank() >= 1 && array[0] == 0) return array;
  require(array.rank() >= 2 && array.rank() <= 4,
          "the array is {}, but a bag is [K, features], [K, H, W] or [K, C, H, W]", array);
  const Shape shape = array.rank() == 3 ? array.inserting(1, 1) : array;
  require(shape[0] <= max_bag_size, "{} instances are past the limit of {} in a bag", shape[0], max_bag_size);
  require(shape[1] <= max_features, "{} features are past the limit of {}", shape[1], max_features);
  require(shape.count() <= Index{1} << 34, "the array is {}, past the limit of 2^34 numbers in a bag", array);
  if (shape.rank() == 2) return shape;
  require(std::min(shape[2], shape[3]) > 4 || (shape[1] <= 4 && std::min(shape[2], shape[3]) == 4),
          "the array is {}: features must be [K, features], and images [K, C, H, W], with the channels first "
          "and sides of at least 4",
          array);
  require(std::max(shape[2], shape[3]) <= max_image_side && shape[1] <= 256,
          "images of {} are past the limit of {} pixels a side and 256 channels", shape.without(0),
          max_image_side);
  return shape;
}

}  // namespace milgrad
