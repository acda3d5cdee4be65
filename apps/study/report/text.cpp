#include <milgrad/apps/study/report/text.hpp>

#include <utf8proc.h>

#include <milgrad/apps/study/explanation.hpp>

namespace milgrad::app {
namespace {

constexpr Index picture_side = 28;  // dots; a character has 2 x 4

std::string braille_row(const Tensor& image, Index row) {
  constexpr std::array<std::array<unsigned, 2>, 4> dot_bits = {{{1, 8}, {2, 16}, {4, 32}, {64, 128}}};
  std::string text;
  for (Index column = 0; column < picture_side / 2; ++column) {
    unsigned dots = 0;
    for (Index dot = 0; dot < 8; ++dot) {
      const Index y = (4 * row + dot / 2) * image.size(2) / picture_side,
                  x = (2 * column + dot % 2) * image.size(3) / picture_side;
      if (image.at({0, 0, y, x}) > 100) dots |= dot_bits[dot / 2][dot % 2];
    }
    text += dots == 0
                ? " "
                : std::string{'\xe2', char(0xa0 | dots >> 6), char(0x80 | (dots & 63))};  // U+2800 + dots
  }
  return text;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    utf8proc_int32_t letter = 0;
    const auto bytes = std::max<utf8proc_ssize_t>(
        1,
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &letter));
    const utf8proc_category_t kind = letter < 0 ? UTF8PROC_CATEGORY_CC : utf8proc_category(letter);
    const bool steers = (kind == UTF8PROC_CATEGORY_CC && letter != '\n') || kind == UTF8PROC_CATEGORY_CF ||
                        kind == UTF8PROC_CATEGORY_ZL || kind == UTF8PROC_CATEGORY_ZP;
    shown += steers ? "?" : text.substr(0, bytes);
    text.remove_prefix(bytes);
  }
  return shown;
}

std::string aligned(const std::vector<std::vector<std::string>>& rows) {
  std::map<std::size_t, std::size_t> widths;
  for (const auto& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], row[c].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) text += fmt::format("{:<{}}", row[c], widths[c] + 2);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string draw_bag(const Specimen& bag, const Prediction& prediction) {
  constexpr std::size_t per_line = 5;
  std::vector<Index> shown = heaviest(prediction, 15);
  std::sort(shown.begin(), shown.end());
  std::string text;
  for (std::size_t first = 0; first < shown.size(); first += per_line) {
    std::vector<std::string> lines(picture_side / 4 + 3);
    for (std::size_t i = first; i < std::min(shown.size(), first + per_line); ++i) {
      const Tensor image = bag.read(shown[i], shown[i] + 1);
      for (Index row = 0; row < picture_side / 4; ++row) lines[row] += braille_row(image, row) + " ";
      const double weight = prediction.weights.at({shown[i]});
      lines[picture_side / 4] += fmt::format(" {:·<12}  ", blocks(std::lround(weight * 12)));
      lines[picture_side / 4 + 1] += fmt::format(" {:<14.3f}", weight);
      lines.back() += fmt::format(" {:<14}", fmt::format("[{}]", bag.instance_names[shown[i]]));
    }
    text += fmt::format("{}\n", fmt::join(lines, "\n"));
  }
  return text;
}

}  // namespace milgrad::app
