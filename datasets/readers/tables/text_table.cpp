#include <milgrad/datasets/readers/tables/text_table.hpp>

#include <algorithm>
#include <map>
#include <utility>

#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/text.hpp>

namespace milgrad::detail {
namespace {

constexpr std::size_t block_size = 1 << 16, sample_size = 1 << 20, max_row_bytes = 4 << 20;
constexpr std::size_t max_table_bytes = std::size_t{2} << 30, max_cells = 1 << 28;

void require_within_limits(std::size_t bytes, std::size_t cells) {
  require(
      bytes <= max_table_bytes && cells <= max_cells,
      "past the limit of a table, 2 GiB of text and 2^28 cells; use a folder with a .npy file for each bag");
}

/// Fills a table from RFC 4180 text, and counts the lines. A quote that neither opens nor closes a cell is
/// text.
class CsvParser {
 public:
  explicit CsvParser(TextTable& table) : table_(table) {}

  void parse(std::string_view block) {
    row_bytes_ += block.size();
    for (const char letter : block) take(letter);
    require(row_bytes_ <= max_row_bytes,
            "line {} starts a row past the limit of 4 MiB, or opens a quote that is never closed", line_);
  }

  void finish() {
    parse("\n");
    require(row_bytes_ == 0, "the quote that opens on line {} is never closed", line_);
  }

 private:
  enum class Place { before_cell, in_plain_cell, in_quotes, after_quote };

  void take(char letter) {
    using enum Place;
    const bool ends_row = letter == '\n' || letter == '\r';
    const bool ends_crlf = std::exchange(last_letter_, letter) == '\r' && letter == '\n';
    if (place_ != in_quotes && (ends_row || letter == table_.separator())) {
      end_cell();
      if (ends_row) end_row(ends_crlf ? 0 : 1);
    } else if (place_ == before_cell) {
      if (letter != ' ') place_ = letter == '"' ? in_quotes : in_plain_cell;
      if (place_ == in_plain_cell) cell_ += letter;
    } else if (place_ == in_plain_cell) {
      cell_ += letter;
    } else if (letter == '"' && place_ == after_quote && cell_.ends_with('"')) {
      place_ = in_quotes;  // "" is one quote
    } else {
      cell_ += letter;  // a quote is kept until it turns out to close the cell
      if (letter != ' ') place_ = letter == '"' ? after_quote : in_quotes;
      if (letter == '\n') ++breaks_in_cells_;
    }
  }

  void end_cell() {
    if (place_ == Place::after_quote) cell_.erase(cell_.rfind('"'));
    const bool only_aligns_columns = cell_.empty() && table_.separator() == ' ';
    if (!only_aligns_columns) table_.add_cell(cell_);
    cell_.clear();
    place_ = Place::before_cell;
  }

  void end_row(Index lines) {
    table_.end_row(line_);
    line_ += lines + std::exchange(breaks_in_cells_, 0);
    row_bytes_ = 0;
  }

  TextTable& table_;
  Place place_ = Place::before_cell;
  std::string cell_;
  char last_letter_ = 0;
  Index line_ = 1, breaks_in_cells_ = 0;
  std::size_t row_bytes_ = 0;
};

std::string_view first_lines(std::string_view text, int count) {
  std::size_t end = 0;
  for (int line = 0; line < count; ++line)
    end = text.find_first_not_of("\r\n", text.find_first_of("\r\n", end));
  return text.substr(0, end);
}

/// On a tie the comma loses, since it may be a decimal mark. A space counts only where nothing else does.
char separator_of(std::string_view start) {
  char best = ',';
  Index most_agreeing = 0;
  for (const char candidate : {'\t', ';', ',', '|', ' '}) {
    if (candidate == ' ' && most_agreeing > 0) break;
    TextTable sample(candidate);
    CsvParser(sample).parse(std::string(first_lines(start, 200)) + '\n');
    const auto [width, agreeing] = sample.usual_width();
    if (width < 2 || agreeing <= most_agreeing) continue;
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
  std::string block = source(1 << 12);  // most files of a folder are small
  if (block.size() == 1 << 12) block += source(sample_size);
  require(block.find('\0') == std::string::npos,
          "not UTF-8 text: it is binary, or UTF-16 (in a spreadsheet, save as 'CSV UTF-8')");
  if (block.starts_with("\xef\xbb\xbf")) block.erase(0, 3);
  separator_ = separator_of(block);
  CsvParser parser(*this);
  for (; !block.empty(); block = source(block_size)) parser.parse(block);
  parser.finish();
}

TextTable TextTable::from_file(const std::filesystem::path& path) {
  if (is_one_of(extension_of(path), ".xlsx .xlsm")) return read_workbook(path);
  if (const std::string advice = foreign_format_advice(path); !advice.empty()) fail("{}", advice);
  if (most_bytes_in(path) > max_cells) refuse_huge_text(open_bytes(path));
  return TextTable(open_bytes(path));
}

void TextTable::add_cell(std::string_view cell) {
  text_ += trimmed(cell);
  cell_ends_.push_back(std::uint32_t(text_.size()));
  require_within_limits(text_.size(), cell_ends_.size());
}

void TextTable::end_row(Index line) {
  auto cells = std::uint32_t(cell_ends_.size() - 1);
  while (cells > ended_cells_ && cell_ends_[cells] == cell_ends_[cells - 1]) --cells;
  cell_ends_.resize(cells + 1);
  if (cells > ended_cells_) rows_.push_back({ended_cells_, cells - ended_cells_, line});
  ended_cells_ = cells;
}

void TextTable::keep_rows(const std::function<bool(Index row)>& is_kept) {
  std::vector<Row> kept;
  for (Index row = 0; row < rows(); ++row) {
    if (is_kept(row)) kept.push_back(rows_[row]);
  }
  rows_ = std::move(kept);
}

std::string_view TextTable::cell(Index row, Index column) const {
  if (column >= width(row)) return {};
  const Index i = rows_[row].first_cell + column;
  return {text_.data() + cell_ends_[i], cell_ends_[i + 1] - cell_ends_[i]};
}

std::pair<Index, Index> TextTable::usual_width() const {
  std::map<Index, Index> counts;
  for (Index row = 0; row < rows(); ++row) ++counts[width(row)];
  std::pair<Index, Index> usual = {0, 0};
  for (const auto& entry : counts) {
    if (entry.second >= usual.second) usual = entry;
  }
  return usual;
}

}  // namespace milgrad::detail
