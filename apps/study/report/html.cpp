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

std::string html_table(const std::vector<std::vector<std::string>>& rows) {
  std::map<std::size_t, bool> has_words;  // such a column is set to the left, and one of numbers to the right
  for (std::size_t r = 1; r < rows.size(); ++r) {
    for (std::size_t c = 0; c < rows[r].size(); ++c) {
      const std::string& cell = rows[r][c];
      if (cell.find_first_of("0123456789+-") != 0 && !cell.empty() && cell != "undefined")
        has_words[c] = true;
    }
  }
  std::string html = "<div class=\"table\"><table>";
  for (std::size_t r = 0; r < rows.size(); ++r) {
    html += "<tr>";
    for (std::size_t c = 0; c < rows[r].size(); ++c)
      html += fmt::format("<{0}{1}>{2}</{0}>", r == 0 ? "th" : "td", has_words[c] ? R"( class="words")" : "",
                          html_text(rows[r][c]));
    html += "</tr>";
  }
  return html + "</table></div>";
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
