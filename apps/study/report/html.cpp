#include <milgrad/apps/study/report/html.hpp>

#include <png.h>

#include <milgrad/apps/study/report/text.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>

namespace milgrad::app {
namespace {

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); i += 3) {
    unsigned group = 0;
    for (std::size_t j = i; j < i + 3; ++j)
      group = group << 8 | (j < bytes.size() ? static_cast<unsigned char>(bytes[j]) : 0);
    for (std::size_t j = 0; j < 4; ++j)
      text += i + j <= bytes.size() ? digits[group >> (18 - 6 * j) & 63] : '=';
  }
  return text;
}

// The layout's rule: a number or a short word stays whole, and a longer word breaks where it must. So a
// column needs a known number of letters, and no table is given more of those than fit on A4.
constexpr std::size_t longest_whole_word = 12, longest_whole_number = 24, letters_on_a4 = 96,
                      padding_letters = 2;

/// Also an interval, or a mean with its error.
bool is_number_cell(const std::string& cell) {
  const bool has_only_digits = cell.find_first_not_of("0123456789+-.,e ±to") == std::string::npos;
  const bool starts_as_number = cell.find_first_of("0123456789+-") == 0;
  return cell.empty() || cell == "undefined" ||
         (starts_as_number && has_only_digits && cell.size() <= longest_whole_number);
}

/// An error may go under its mean.
bool stays_whole(const std::string& cell) {
  return is_number_cell(cell) && cell.find("±") == std::string::npos;
}

std::size_t longest_word_in(const std::string& cell) {
  std::size_t longest = 0, length = 0;
  for (const char letter : cell) {
    length = letter == ' ' ? 0 : length + 1;
    longest = std::max(longest, length);
  }
  return longest;
}

struct TableColumn {
  std::size_t letters = 0;
  bool has_words = false;
};

std::vector<TableColumn> measure_columns(const std::vector<std::vector<std::string>>& rows) {
  std::vector<TableColumn> columns;
  for (const std::vector<std::string>& row : rows) {
    columns.resize(std::max(columns.size(), row.size()));
    for (std::size_t c = 0; c < row.size(); ++c) {
      const std::size_t letters =
          stays_whole(row[c]) ? row[c].size() : std::min(longest_word_in(row[c]), longest_whole_word);
      columns[c].letters = std::max(columns[c].letters, letters + padding_letters);
      if (!is_number_cell(row[c]) && &row != rows.data()) columns[c].has_words = true;
    }
  }
  return columns;
}

/// The columns of each part of a table. Those at the left, which name the rows, are in every part.
std::vector<std::vector<std::size_t>> parts_that_fit(const std::vector<TableColumn>& columns) {
  std::vector<std::size_t> labels = {0};
  if (columns.size() > 1 && columns[1].has_words) labels.push_back(1);
  std::vector<std::vector<std::size_t>> parts = {labels};
  for (std::size_t c = labels.size(); c < columns.size(); ++c) {
    std::size_t letters = columns[c].letters;
    for (const std::size_t taken : parts.back()) letters += columns[taken].letters;
    if (letters > letters_on_a4) parts.push_back(labels);
    parts.back().push_back(c);
  }
  return parts;
}

}  // namespace

std::string rounded(std::optional<double> value) {
  if (!value || std::isnan(*value)) return "undefined";
  return *value != 0 && std::abs(*value) < 0.01
             ? fmt::format("{:#.2g}", *value)
             : fmt::format("{:.{}f}", *value, std::abs(*value) < 1000 ? 3 : 0);
}

/// XML, and so an SVG file, may hold neither a control character nor a stray byte.
std::string html_text(std::string_view text) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\n'; };
  const bool is_clean = is_utf8(text) && std::ranges::none_of(text, is_control);
  std::string result;
  for (const char letter : is_clean ? std::string(text) : printable(text)) {
    // After a Hebrew or Arabic letter, a mark keeps the punctuation and numbers that follow in their order.
    const char lead = result.size() < 2 ? ' ' : result.end()[-2];
    if (lead >= '\xd6' && lead <= '\xdb' && std::string_view(",:;)'").find(letter) != std::string_view::npos)
      result += "\u200e";
    result += letter == '<'    ? "&lt;"
              : letter == '>'  ? "&gt;"
              : letter == '&'  ? "&amp;"
              : letter == '"'  ? "&quot;"
              : letter == '\'' ? "&#39;"
                               : std::string(1, letter);
  }
  return result;
}

const char* cell_class(const std::string& text) {
  if (stays_whole(text)) return "number";
  return longest_word_in(text) > longest_whole_word ? "long" : "short";
}

std::string html_table(const std::vector<std::vector<std::string>>& rows) {
  const std::vector<TableColumn> columns = measure_columns(rows);
  std::string html;
  for (const std::vector<std::size_t>& part : parts_that_fit(columns)) {
    html += "<table>";
    for (const std::vector<std::string>& row : rows) {
      html += "<tr>";
      for (const std::size_t c : part) {
        if (c >= row.size()) break;
        html += fmt::format(R"(<{0} class="{1}{2}">{3}</{0}>)", &row == rows.data() ? "th" : "td",
                            cell_class(row[c]), columns[c].has_words ? " words" : "", html_text(row[c]));
      }
      html += "</tr>";
    }
    html += "</table>";
  }
  return R"(<div class="table">)" + html + "</div>";
}

std::string as_png(const std::vector<unsigned char>& pixels, int width, int channels) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = pixels.size() / (width * channels);
  image.format = channels == 1 ? PNG_FORMAT_GRAY : channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_RGBA;
  if (pixels.size() > 1 << 20) image.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string png(size, '\0');
  if (png_image_write_to_memory(&image, png.data(), &size, 0, pixels.data(), 0, nullptr) == 0)
    throw std::runtime_error(fmt::format("cannot make a PNG: {}", image.message));
  png.resize(size);
  return png;
}

std::string html_image(std::string_view png, std::string_view description) {
  return fmt::format(R"(<img alt="{}" src="data:image/png;base64,{}">)", html_text(description), base64(png));
}

}  // namespace milgrad::app
