#include <milgrad/datasets/readers/read.hpp>

#include <milgrad/datasets/readers/cohort/patients.hpp>
#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/datasets/readers/files/listing.hpp>
#include <milgrad/datasets/readers/labels/audit.hpp>
#include <milgrad/datasets/readers/labels/cells.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad {
namespace app {
namespace {

void require_valid(const ReadOptions& options) {
  require(options.level.empty() || is_one_of(options.level, "bag patient"), "{} is bag or patient, not {}",
          option::level, in_quotes(options.level));
  require(std::ranges::count(registered_tasks(), options.task) > 0,
          "{}: no task {} is registered in this program", option::task, in_quotes(options.task));
  const bool has_time = outcome_of(options.task) == Outcome::time_and_event;
  require(has_time || (options.time_column + options.event_column + options.censored_column).empty(),
          "{}, {} and {} need {} survival", option::time_column, option::event_column,
          option::censored_column, option::task);
  require(options.event_column.empty() || options.censored_column.empty(), "give {} or {}, not both",
          option::event_column, option::censored_column);
  require(outcome_of(options.task) == Outcome::classes ||
              (options.positive.empty() && options.merged_classes.empty()),
          "{} and {} name classes, and {} has none", option::positive, option::merged_classes, options.task);
  require(!has_time || options.label_column.empty(), "{} has no label: give {} and {}", options.task,
          option::time_column, option::event_column);
  require(options.imaging.resize >= 0 && options.imaging.window_width >= 0,
          "{} and the window's width cannot be negative", option::resize);
  require(options.instance_label.empty() || !options.instances.empty(),
          "{} is a column of {}, which is not given", option::instance_label, option::instances);
  require(
      int(options.imaging.tile > 0) + int(!options.bag_pattern.empty()) + int(!options.instances.empty()) <=
          1,
      "{}, {} and {} each say what a bag is, so give one; a model keeps its tiling. {} patient joins a "
      "patient's images",
      option::tile, option::bag_pattern, option::instances, option::level);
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
                            &ReadOptions::event_column, &ReadOptions::censored_column})
    (is_the_sheets(for_sheet.*option) ? for_table.*option : for_sheet.*option).clear();
  for (const auto list : {&ReadOptions::where, &ReadOptions::bag_columns}) {
    const auto fits = [&](const std::string& entry) {
      return is_the_sheets(list == &ReadOptions::where ? column_in(entry) : entry);
    };
    std::erase_if(for_table.*list, fits);
    std::erase_if(for_sheet.*list, std::not_fn(fits));
  }
  for_table.labels_required = false;
  for_sheet.bag_column.clear();
  return the_sheets;
}

/// labels.csv, or else labels.tsv or labels.xlsx, in any letter case. Empty if the folder has none.
std::filesystem::path sheet_inside(const std::filesystem::path& folder, const ReadOptions& options) {
  for (const std::filesystem::path& file : io::naming_file(folder, [&] { return entries_of(folder); })) {
    std::error_code absent;
    if (lower_case(id_of(file)) == "labels" && is_one_of(extension_of(file), ".csv .tsv .xlsx") &&
        !std::filesystem::equivalent(file, options.instances, absent))
      return file;
  }
  return {};
}

/// The bags, each with its cells from the table and the sheets.
void read_bags(const std::filesystem::path& path, ReadOptions options, Reading& reading) {
  require(std::filesystem::exists(path), "{}: no such file or folder", path.string());
  const bool is_folder = std::filesystem::is_directory(path);
  const bool is_table = !is_folder && !is_array_file(path) && !is_image(path);
  const bool has_rows = is_table || !options.instances.empty();  // one for each instance
  require(
      !is_table || (options.bag_pattern.empty() && options.instances.empty() && options.imaging.tile == 0),
      "{}, {} and {} are for image files, and {} is {}", option::tile, option::bag_pattern, option::instances,
      path.string(), foreign_format_advice(path).empty() ? "a table" : foreign_format_advice(path));
  require(!has_rows || options.hdf5_key.empty(), "{} is for HDF5, .pt and .npz files", option::hdf5_key);
  if (options.labels.empty() && is_folder && !options.ignores_labels) {
    options.labels = sheet_inside(path, options);
    if (!options.labels.empty())
      reading.notes.push_back(fmt::format("the labels are from {}", options.labels.string()));
  }

  ReadOptions for_sheet = options;
  if (has_rows) for_sheet.no_header = false;
  std::optional<Sheet> sheet;
  if (!options.labels.empty()) sheet = read_sheets(for_sheet, reading);
  if (!has_rows)
    io::naming_file(path, [&] { read_folder(path, sheet ? &*sheet : nullptr, options, reading); });
  if (has_rows) {
    const auto the_sheets = sheet ? share_columns(*sheet, for_sheet, options) : std::vector<std::string>();
    io::naming_file(is_table ? path : options.instances, [&] {
      is_table ? read_table(TextTable::from_file(path), path.string(), options, reading, the_sheets)
               : read_listed_images(path, options, reading);
    });
  }
  require(sheet || has_rows || options.where.empty(), "{} needs a sheet: give {}", option::where,
          option::labels);
  apply_group_pattern(options, reading);
  if (sheet) io::naming_file(sheet->file, [&] { apply_sheet(*sheet, for_sheet, reading); });
  if (!is_table) read_folder_names(path, options, reading);
}

void take_level(const ReadOptions& options, Reading& reading) {
  const Specimens& bags = reading.bags;
  const bool has_patients =
      std::any_of(bags.begin(), bags.end(), [](const Specimen& bag) { return !bag.patient.empty(); });
  require(has_patients || options.level != "patient", "{} patient needs the patients: give {} or {}",
          option::level, option::group_column, option::group_pattern);
  if (!has_patients || (options.level.empty() ? options.trained.level : options.level) != "patient") return;
  reading.data.schema.level = "patient";
  reading.data = by_patient(reading.data);
}

}  // namespace
}  // namespace app

DataCheck check_data(const std::filesystem::path& path, const ReadOptions& options) {
  app::Reading reading;
  reading.data.task = options.task;
  reading.data.imaging = options.imaging;
  reading.data.classes.clear();
  reading.audit.allowed = options.allow;
  const auto attempt = [&](const auto& steps) {
    try {
      steps();
    } catch (const Error& error) {
      reading.problems.emplace_back(error.what());
    }
  };
  attempt([&] {
    app::require_valid(options);
    app::read_bags(path, options, reading);
    app::select_bags(options, reading);
    app::compare_files(reading);
    app::assign_groups(options, reading);
    if (reading.data.has_classes()) app::assign_classes(options, reading);
    app::look_for_leaks(options, reading);
  });
  reading.data.imaging.is_of_model = false;
  app::keep_in_memory(options, reading);
  app::check_contents(options, reading);
  reading.data.assign(reading.bags);
  for (const std::string& gap : reading.gaps)
    (reading.problems.empty() ? reading.notes : reading.problems).push_back(gap);
  if (reading.problems.empty())
    attempt([&] {
      app::take_level(options, reading);
      app::check_options(options, reading);
    });
  return std::move(static_cast<DataCheck&>(reading));
}

void DataCheck::require_usable() const {
  constexpr std::size_t shown = 30;
  if (problems.empty()) audit.require_passed();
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
