#include <milgrad/datasets/readers/columns.hpp>
#include <milgrad/datasets/readers/numbers.hpp>
#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::detail {
namespace {

Tensor read_finite(const TextTable& table, const Columns& columns, const std::vector<Index>& which) {
  std::vector<std::string> problems;
  Tensor numbers = parse_columns(table, columns.first_row, which, columns.names, problems);
  require(problems.empty(), "{}",
          fmt::join(problems.begin(), problems.begin() + std::min<Index>(5, std::ssize(problems)), "; "));
  return numbers;
}

}  // namespace

Bag read_csv_bag(const std::filesystem::path& path, const ReadOptions& options,
                 std::vector<std::string>& names, std::vector<std::string>& notes) {
  const TextTable table = TextTable::from_file(path);
  Bag bag;
  bag.shape = {0};
  if (table.rows() == 0) return bag;
  Columns columns = columns_of_bag(table, options);
  if (columns.first_row == table.rows()) return bag;
  if (names.empty()) names = columns.feature_names();
  if (columns.has_header && columns.features.size() == names.size()) columns.select_features(names);
  for (const std::string& note : columns.notes) {
    if (std::find(notes.begin(), notes.end(), note) == notes.end()) notes.push_back(note);
  }

  const Tensor numbers = read_finite(table, columns, columns.features);
  bag = Bag("", numbers, Bag::unlabelled);
  bag_shape(bag.shape);
  if (!columns.coordinates.empty()) bag.coordinates = read_finite(table, columns, columns.coordinates);

  // Text cannot be read in parts. So each thread keeps the last bag that it parsed, for that bag's next
  // chunk.
  columns.names = std::vector<std::string>();  // a cohort has thousands of files with the same long header
  const auto shared = std::make_shared<const Columns>(std::move(columns));
  bag.read = [path, shared, shape = bag.shape](Index begin, Index end) {
    thread_local std::pair<std::shared_ptr<const Columns>, Tensor> last;
    if (last.first != shared) {
      last = {shared, naming_file(path, [&] {
                const TextTable again = TextTable::from_file(path);
                require(again.rows() - shared->first_row == shape[0],
                        "the file has changed since it was checked");
                return read_finite(again, *shared, shared->features);
              })};
    }
    return slice(last.second, 0, begin, end);
  };
  return bag;
}

}  // namespace milgrad::detail
