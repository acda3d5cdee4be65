#include <milgrad/datasets/readers/text_table.hpp>

#include <csv.h>

#include <map>
#include <memory>

#include <milgrad/datasets/readers/text.hpp>

namespace milgrad::detail {
namespace {

constexpr std::size_t block_size = 1 << 20, max_table_bytes = std::size_t{2} << 30, max_row_bytes = 4 << 20;
constexpr std::size_t max_cells = 1 << 28;

}  // namespace

TextTable::TextTable(const ByteSource& source) {
  std::string start = source(1 << 12);
  if (start.size() == 1 << 12) start += source(block_size);
  require(start.find('\0') == std::string::npos,
          "not UTF-8 text: it is binary, or UTF-16 (in a spreadsheet, save as 'CSV UTF-8')");
  if (start.starts_with("\xef\xbb\xbf")) start.erase(0, 3);

  std::size_t sample_end = 0;
  for (int line = 0; line < 200 && sample_end < start.size(); ++line) {
    sample_end =
        std::min(start.size(), start.find_first_not_of("\r\n", start.find_first_of("\r\n", sample_end)));
  }
  // On a tie the comma loses, since it may be a decimal mark. A space counts only where nothing else does.
  Index most_agreeing = 0;
  for (const char candidate : {'\t', ';', ',', '|', ' '}) {
    if (candidate == ' ' && most_agreeing > 0) break;
    TextTable sample(candidate);
    sample.parse(start.substr(0, sample_end), bytes_in_memory(""));
    const auto [width, agreeing] = sample.usual_width();
    if (width < 2 || agreeing <= most_agreeing) continue;
    most_agreeing = agreeing;
    separator_ = candidate;
  }
  const bool closed = parse(std::move(start), source);
  require(closed, "the quote that opens on line {} is never closed", row_line_);
}

bool TextTable::parse(std::string block, const ByteSource& rest) {
  csv_parser parser;
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> cleanup(&parser, csv_free);
  csv_set_delim(&parser, separator_);
  csv_set_space_func(&parser, [](unsigned char) { return 0; });
  if (separator_ != ' ') csv_set_space_func(&parser, [](unsigned char letter) { return int(letter == ' '); });
  const auto on_cell = [](void* text, std::size_t size, void* self) {
    static_cast<TextTable*>(self)->add_cell({static_cast<char*>(text), size});
  };
  const auto on_row = [](int, void* self) { static_cast<TextTable*>(self)->end_row(); };

  // The parser gets one line at a time, so that each row knows its line.
  std::size_t total = 0, row_bytes = 0;
  char previous = '\0';
  for (; !block.empty(); block = rest(block_size)) {
    require((total += block.size()) <= max_table_bytes && cell_ends_.size() <= max_cells,
            "a table is limited to 2 GiB of text and 2^28 cells; use a folder with a .npy file for each bag");
    for (auto begin = block.begin(), end = begin; begin != block.end(); begin = end) {
      end = std::min(std::find_if(begin, block.end(), [](char c) { return c == '\n' || c == '\r'; }),
                     block.end() - 1) +
            1;
      if (parser.pstate == 0) row_line_ = line_, row_bytes = 0;  // no row has begun
      require((row_bytes += end - begin) <= max_row_bytes,
              "line {} starts a row past the limit of 4 MiB, or opens a quote that is never closed",
              row_line_);
      if (csv_parse(&parser, &*begin, end - begin, on_cell, on_row, this) != std::size_t(end - begin))
        throw std::bad_alloc();
      if (end[-1] == '\r' || (end[-1] == '\n' && !(previous == '\r' && end - begin == 1))) ++line_;
      previous = end[-1];
    }
  }
  csv_parse(&parser, "\n", 1, on_cell, on_row, this);
  return parser.pstate == 0;
}

void TextTable::add_cell(std::string_view cell) {
  if (separator_ == ' ' && cell.empty()) return;  // columns lined up with spaces
  text_ += trimmed(cell);
  cell_ends_.push_back(std::uint32_t(text_.size()));
}

void TextTable::end_row() {
  const auto cells = [this] { return std::ssize(cell_ends_) - 1; };
  while (cells() > first_cells_.back() && cell_ends_[cells()] == cell_ends_[cells() - 1])
    cell_ends_.pop_back();
  if (cells() == first_cells_.back()) return;
  first_cells_.push_back(cells());
  lines_.push_back(row_line_);
}

std::string_view TextTable::cell(Index row, Index column) const {
  if (column >= width(row)) return {};
  const Index i = first_cells_[row] + column;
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
