#include <milgrad/datasets/readers/read.hpp>

#include <milgrad/datasets/patients.hpp>
#include <milgrad/datasets/readers/labels/sheet.hpp>
#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad {
namespace detail {
namespace {

void require_valid(const ReadOptions& options) {
  require(is_one_of(options.level, "bag patient"), "{} is bag or patient, not {}", option::level,
          in_quotes(options.level));
  require(is_one_of(options.task, "classification regression survival"),
          "{} is classification, regression or survival, not {}", option::task, in_quotes(options.task));
  require(options.task == "survival" || (options.time_column.empty() && options.event_column.empty()),
          "{} and {} need {} survival", option::time_column, option::event_column, option::task);
  require(options.task == "classification" || options.positive.empty(), "{} names a class, and {} has none",
          option::positive, options.task);
  require(options.task != "survival" || options.label_column.empty(), "survival has no label: give {} and {}",
          option::time_column, option::event_column);
  require(options.imaging.resize >= 0 && options.imaging.window_width >= 0,
          "{} and the window's width cannot be negative", option::resize);
}

/// Moves to the table the options' columns that the sheet lacks, and returns the others' names.
std::vector<std::string> share_columns(const Sheet& sheet, ReadOptions& for_sheet, ReadOptions& for_table) {
  std::vector<std::string> the_sheets;
  const auto is_the_sheets = [&](const std::string& name) {
    const bool found = find_column(sheet.columns.names, name).has_value();
    if (found) the_sheets.push_back(name);
    return found;
  };
  for (const auto option : {&ReadOptions::label_column, &ReadOptions::group_column, &ReadOptions::time_column,
                            &ReadOptions::event_column})
    (is_the_sheets(for_sheet.*option) ? for_table.*option : for_sheet.*option).clear();
  for (const auto list : {&ReadOptions::where, &ReadOptions::bag_columns}) {
    std::erase_if(for_table.*list, [&](const std::string& entry) { return is_the_sheets(column_in(entry)); });
    std::erase_if(for_sheet.*list,
                  [&](const std::string& entry) { return !is_the_sheets(column_in(entry)); });
  }
  for_table.labels_required = false;
  for_sheet.bag_column.clear();
  return the_sheets;
}

/// The bags, each with its cells from the table and the sheets.
void read_bags(const std::filesystem::path& path, ReadOptions options, Reading& reading) {
  require(std::filesystem::exists(path), "{}: no such file or folder", path.string());
  const bool is_folder = std::filesystem::is_directory(path);
  const bool is_table = !is_folder && !is_one_of(extension_of(path), ".npy .h5 .hdf5 .nii");
  if (options.labels.empty() && is_folder && std::filesystem::exists(path / "labels.csv")) {
    options.labels = path / "labels.csv";
    reading.notes.push_back(fmt::format("the labels are from {}", options.labels.string()));
  }
  if (!is_table) naming_file(path, [&] { read_folder(path, options, reading); });

  ReadOptions for_sheet = options;
  if (is_table) for_sheet.no_header = false;
  std::optional<Sheet> sheet;
  if (!options.labels.empty()) sheet = read_sheets(for_sheet, reading.notes);
  if (is_table) {
    const auto the_sheets = sheet ? share_columns(*sheet, for_sheet, options) : std::vector<std::string>();
    naming_file(path,
                [&] { read_table(TextTable::from_file(path), path.string(), options, reading, the_sheets); });
  }
  require(sheet || is_table || options.where.empty(), "{} needs a sheet: give {}", option::where,
          option::labels);
  if (!options.group_pattern.empty()) apply_group_pattern(options.group_pattern, reading);
  if (!sheet) return;
  const std::string file = sheet->file;
  naming_file(file, [&] { apply_sheet(std::move(*sheet), for_sheet, reading); });
}

void take_patient_level(Reading& reading) {
  const Bags& bags = reading.data.bags;
  require(std::any_of(bags.begin(), bags.end(), [](const Bag& bag) { return !bag.patient.empty(); }),
          "{} patient needs the patients: give {} or {}", option::level, option::group_column,
          option::group_pattern);
  reading.data = by_patient(reading.data);
  reading.fingerprint = ~reading.fingerprint;
}

}  // namespace
}  // namespace detail

DataCheck check_data(const std::filesystem::path& path, const ReadOptions& options) {
  detail::Reading reading;
  reading.data.task = options.task;
  reading.data.imaging = options.imaging;
  reading.data.classes.clear();
  const auto attempt = [&](const auto& steps) {
    try {
      steps();
    } catch (const Error& error) {
      reading.problems.emplace_back(error.what());
    }
  };
  attempt([&] {
    detail::require_valid(options);
    detail::read_bags(path, options, reading);
    detail::select_bags(options, reading);
    detail::assign_groups(options, reading);
    if (options.task == "classification") detail::assign_classes(options, reading);
    if (options.labels_required) detail::look_for_leaks(options, reading);
  });
  detail::check_contents(reading);
  if (options.level == "patient" && reading.problems.empty())
    attempt([&] { detail::take_patient_level(reading); });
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

}  // namespace milgrad
