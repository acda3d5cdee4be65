#include <milgrad/apps/report/html.hpp>

#include <fmt/format.h>
#include <stb_image_write.h>

#include <cmath>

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
  return *value != 0 && std::abs(*value) < 0.0005 ? fmt::format("{:.1e}", *value)
                                                  : fmt::format("{:.3f}", *value);
}

std::string html_text(std::string_view text) {
  std::string result;
  for (const char letter : text) {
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
  std::string html = "<div class=\"table\"><table>";
  for (const auto& row : rows) {
    html += "<tr>";
    for (const std::string& cell : row)
      html += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", html_text(cell));
    html += "</tr>";
  }
  return html + "</table></div>";
}

std::string html_image(const std::vector<unsigned char>& pixels, int width, int channels,
                       std::string_view description) {
  std::string png;
  const auto append = [](void* to, void* bytes, int count) {
    static_cast<std::string*>(to)->append(static_cast<char*>(bytes), count);
  };
  stbi_write_png_to_func(append, &png, width, int(pixels.size()) / (width * channels), channels,
                         pixels.data(), width * channels);
  return fmt::format(R"(<img alt="{}" src="data:image/png;base64,{}">)", html_text(description), base64(png));
}

}  // namespace milgrad::app
