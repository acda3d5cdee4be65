#include <milgrad/datasets/readers/tables/text_table.hpp>

#include <algorithm>
#include <map>

#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>

namespace milgrad::app {
namespace {

constexpr std::size_t block_size = 1 << 14, sample_size = 1 << 20;
constexpr std::size_t max_table_bytes = std::size_t{2} << 30, max_cells = 1 << 28;

void require_within_limits(std::size_t bytes, std::size_t cells) {
  require(
      bytes <= max_table_bytes && cells <= max_cells,
      "past the limit of a table, 2 GiB of text and 2^28 cells; use a folder with a .npy file for each bag");
}

/// Fills the table from RFC 4180 text that ends in a line break. A quote that neither opens nor closes a cell
/// is text. Returns the line of a quote that is never closed, or else 0.
Index parse_csv(std::string_view text, TextTable& table) {
  const auto ends_cell = [&](char c) { return c == table.separator() || c == '\n' || c == '\r'; };
  const auto closes_cell = [&](std::size_t quote) {
    return ends_cell(text[quote + 1]) || ends_cell(text[text.find_first_not_of(' ', quote + 1)]);
  };
  Index line = 1, next_line = 2;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t begin = at = text.find_first_not_of(' ', at);
    if (text[begin] == '"') {
      at = text.find('"', begin + 1);
      while (at != std::string::npos && !closes_cell(at))
        at = text.find('"', at + (text[at + 1] == '"' ? 2 : 1));
      if (at == std::string::npos) return line;
      table.add_cell(replaced(text.substr(begin + 1, at - begin - 1), "\"\"", "\""));
      next_line += std::count(&text[begin], &text[at], '\n');
    }
    while (!ends_cell(text[at])) ++at;
    if (text[begin] != '"') table.add_cell(text.substr(begin, at - begin));
    if (text[at] == table.separator()) continue;
    if (text.substr(at, 2) == "\r\n") ++at;
    table.end_row(line);
    line = next_line++;
  }
  return 0;
}

std::string_view first_lines(std::string_view text, int count) {
  std::size_t end = 0;
  for (int line = 0; line < count; ++line)
    end = text.find_first_not_of("\r\n", text.find_first_of("\r\n", end));
  return text.substr(0, end);
}

/// The rows that have the separator, from the header on, and are no wider than it. The header is the first
/// row of at least the usual width. Some programs leave out the empty cells at a row's end, and others do
/// not.
Index fitting_rows(const TextTable& sample) {
  const Index usual = sample.usual_width(true);
  Index header = 0, fitting = 0;
  for (Index row = 0; usual >= 2 && row < sample.rows(); ++row) {
    const Index width = sample.written_width(row);
    if (header == 0 && width >= usual) header = width;
    fitting += width >= 2 && width <= header ? 1 : 0;
  }
  return fitting;
}

/// On a tie the comma loses, since it may be a decimal mark. A space counts only where nothing else does.
char separator_of(std::string_view start) {
  char best = ',';
  Index most_agreeing = 0;
  for (const char candidate : {'\t', ';', ',', '|', ' '}) {
    if (candidate == ' ' && most_agreeing > 0) break;
    TextTable sample(candidate);
    parse_csv(std::string(first_lines(start.substr(0, sample_size), 200)) + '\n', sample);
    const Index agreeing = fitting_rows(sample);
    if (agreeing <= most_agreeing) continue;
    most_agreeing = agreeing;
    best = candidate;
  }
  return best;
}

/// Counting is many times as fast as parsing, and takes no memory.
void refuse_huge_text(const ByteSource& source) {
  std::string block = source(sample_size);
  const char found = separator_of(block), separator = found == ' ' ? '\n' : found;
  for (std::size_t bytes = 0, cells = 0; !block.empty(); block = source(sample_size)) {
    bytes += block.size();
    cells += std::count_if(block.begin(), block.end(), [&](char c) { return c == separator || c == '\n'; });
    require_within_limits(bytes, cells);
  }
}

}  // namespace

TextTable::TextTable(const ByteSource& source) {
  std::string text = source(block_size);
  require(text.find('\0') == std::string::npos,
          "not UTF-8 text: it is binary, or UTF-16 (in a spreadsheet, save as 'CSV UTF-8')");
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  for (std::string block; !(block = source(block_size)).empty();) text += block;
  separator_ = separator_of(text);
  const Index open_quote = parse_csv(text += '\n', *this);
  require(open_quote == 0, "the quote that opens on line {} is never closed", open_quote);
}

TextTable TextTable::from_file(const std::filesystem::path& path) {
  if (is_one_of(extension_of(path), ".xlsx .xlsm")) return read_workbook(path);
  if (const std::string advice = foreign_format_advice(path); !advice.empty()) fail("{}", advice);
  if (most_bytes_in(path) > max_cells) refuse_huge_text(open_bytes(path));
  return TextTable(open_bytes(path));
}

TextTable TextTable::from_sheet(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  require(
      !is_one_of(extension,
                 ".npy .npz .pt .pth .h5 .hdf5 .pkl .pickle .json .yaml .yml .mat .parquet .feather .arff"),
      "labels and splits are not read from {} files; convert it to a CSV sheet with a row for each bag",
      extension);
  return from_file(path);
}

void TextTable::add_cell(std::string_view cell) {
  text_ += trimmed(cell);
  cell_ends_.push_back(std::uint32_t(text_.size()));
  require_within_limits(text_.size(), cell_ends_.size());
}

void TextTable::end_row(Index line) {
  auto cells = std::uint32_t(cell_ends_.size() - 1);
  const std::uint32_t written = cells - ended_cells_;
  while (cells > ended_cells_ && cell_ends_[cells] == cell_ends_[cells - 1]) --cells;
  cell_ends_.resize(cells + 1);
  if (cells > ended_cells_) rows_.push_back({ended_cells_, cells - ended_cells_, written, line});
  ended_cells_ = cells;
}

void TextTable::keep_rows(const std::function<bool(Index row)>& is_kept) {
  std::vector<Row> kept;
  for (Index row = 0; row < rows(); ++row) {
    if (is_kept(row)) kept.push_back(rows_[row]);
  }
  rows_ = std::move(kept);
}

void TextTable::replace_cells(Index column, const std::map<std::string, std::string>& replacements) {
  if (replacements.empty()) return;
  TextTable copy(separator_);
  for (Index row = 0; row < rows(); ++row) {
    for (Index i = 0; i < width(row); ++i) {
      const auto found = i == column ? replacements.find(std::string(cell(row, i))) : replacements.end();
      copy.add_cell(found == replacements.end() ? cell(row, i) : found->second);
    }
    copy.end_row(line(row));
  }
  *this = std::move(copy);
}

std::string_view TextTable::cell(Index row, Index column) const {
  if (column >= width(row)) return {};
  const Index i = rows_[row].first_cell + column;
  return {text_.data() + cell_ends_[i], cell_ends_[i + 1] - cell_ends_[i]};
}

std::vector<std::string_view> TextTable::cells(Index row) const {
  std::vector<std::string_view> filled;
  for (Index column = 0; column < width(row); ++column) {
    if (!cell(row, column).empty()) filled.push_back(cell(row, column));
  }
  return filled;
}

Index TextTable::usual_width(bool as_written) const {
  std::map<Index, Index> counts;
  for (Index row = 0; row < rows(); ++row) ++counts[as_written ? written_width(row) : width(row)];
  const auto usual = std::max_element(counts.rbegin(), counts.rend(),
                                      [](const auto& a, const auto& b) { return a.second < b.second; });
  return counts.empty() ? 0 : usual->first;
}

}  // namespace milgrad::app
