#pragma once

#include <milgrad/readers.hpp>
#include <milgrad/tests/application.hpp>

/// A made-up cohort in a scratch folder: 24 slides, two for each patient, and one label for each patient.
class MadeUpCohort : public Scratch {
 public:
  using Cells = std::function<std::string(int bag)>;
  using Sheet = std::vector<std::pair<std::string, Cells>>;

  static std::string slide(int bag) { return fmt::format("s{:02}", bag); }
  static std::string patient(int bag) { return fmt::format("P{}", bag / 2); }
  static std::string label(int bag) { return bag / 2 % 2 == 0 ? "normal" : "tumor"; }
  static Tensor features(int bag) {
    manual_seed(bag);
    return randn({5 + bag % 3, 20});
  }

  explicit MadeUpCohort(const Cells& id = slide) {
    for (int bag = 0; bag < 24; ++bag) save(id(bag), features(bag));
    sheet({{"slide_id", id}, {"label", label}});
  }

  void save(const std::string& id, const Tensor& x) const {
    const std::string header =
        fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({},)}}", fmt::join(x.shape(), ","));
    const Tensor rows = x.contiguous();
    write("bags/" + id + ".npy",
          std::string("\x93NUMPY\x01\x00", 8) + char(header.size()) + '\0' + header +
              std::string(reinterpret_cast<const char*>(rows.data<float>()), 4 * x.count()));
  }

  std::filesystem::path sheet(const Sheet& columns, const std::string& name = "labels.csv",
                              int rows = 24) const {
    std::string text;
    for (int row = -1; row < rows; ++row) {
      for (const auto& column : columns) text += "\"" + (row < 0 ? column.first : column.second(row)) + "\",";
      text.back() = '\n';
    }
    return write(name, text);
  }

  DataCheck check(ReadOptions options = {}) const {
    if (options.labels.empty()) options.labels = path() / "labels.csv";
    return check_data(path() / "bags", options);
  }

  /// The same, for data that must have no problem.
  DataCheck usable(const ReadOptions& options = {}) const {
    DataCheck result = check(options);
    result.require_usable();
    return result;
  }
};

using Made = MadeUpCohort;

/// The first bags have `first` in place of their usual cell.
inline Made::Cells starting_with(const std::vector<std::string>& first, const Made::Cells& usual) {
  return [=](int bag) { return bag < std::ssize(first) ? first[bag] : usual(bag); };
}

inline Made::Cells cycling(const std::vector<std::string>& values, int run = 1) {
  return [=](int bag) { return values[bag / run % values.size()]; };
}

inline std::string as_lines(const std::vector<std::string>& lines) {
  return fmt::format("{}", fmt::join(lines, "\n"));
}
inline std::size_t group_count(const DataCheck& check) { return groups_of(check.data.bags).size(); }
