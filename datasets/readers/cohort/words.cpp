#include <milgrad/datasets/readers/cohort/words.hpp>

#include <algorithm>
#include <cctype>

#include <milgrad/tensor/error.hpp>

namespace milgrad::app {

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = letter >= 'A' && letter <= 'Z' ? char(letter - 'A' + 'a') : letter;
  return result;
}

std::string plain_name(std::string_view text) {
  std::string name = lower_case(text);
  std::erase_if(name, [](unsigned char letter) { return letter < 128 && std::isalnum(letter) == 0; });
  return name;
}

std::vector<std::string_view> split_at(char separator, std::string_view text) {
  std::vector<std::string_view> pieces;
  for (std::size_t begin = 0; begin <= text.size(); begin += pieces.back().size() + 1)
    pieces.push_back(text.substr(begin, text.find(separator, begin) - begin));
  return pieces;
}

bool is_one_of(std::string_view word, std::string_view words) {
  for (std::size_t begin = 0, end = 0; begin < words.size(); begin = end + 1) {
    end = std::min(words.find(' ', begin), words.size());
    if (words.substr(begin, end - begin) == word) return true;
  }
  return false;
}

bool has_part(std::string_view name, std::string_view words) {
  const std::vector<std::string_view> parts = split_at(' ', words);
  return std::any_of(parts.begin(), parts.end(), [plain = plain_name(name)](std::string_view part) {
    return plain.find(part) != std::string::npos;
  });
}

std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  unsigned char before = ' ';
  for (const unsigned char letter : name) {
    const auto is_in_word = [](unsigned char c) { return c >= 128 || std::isalnum(c) != 0; };
    const bool starts_word = !is_in_word(before) ||
                             (std::isdigit(before) == 0) != (std::isdigit(letter) == 0) ||
                             (std::islower(before) != 0 && std::isupper(letter) != 0);
    before = letter;
    if (!is_in_word(letter)) continue;
    if (starts_word) words.emplace_back();
    words.back() += char(letter);
  }
  for (std::string& word : words) word = lower_case(word);
  return words;
}

bool has_word(std::string_view name, std::string_view words) {
  return std::ranges::any_of(words_of(name), [&](const std::string& word) { return is_one_of(word, words); });
}

bool is_missing(std::string_view cell) {
  return cell.empty() || is_one_of(lower_case(cell), "na n/a nan null ? #n/a <na>");
}

std::string without_zero_decimals(std::string_view text) {
  const std::size_t mark = text.find_first_not_of("0123456789");
  const bool is_whole = mark > 0 && mark != std::string::npos && (text[mark] == '.' || text[mark] == ',') &&
                        text.find_first_not_of('0', mark + 1) == std::string::npos;
  return std::string(is_whole ? text.substr(0, mark) : text);
}

std::string natural_key(std::string_view text) {
  constexpr std::size_t padded_digits = 24;
  std::string key;
  while (!text.empty()) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    if (digits > 0 && digits < padded_digits) key.append(padded_digits - digits, '0');
    const std::string_view piece = text.substr(0, std::max<std::size_t>(digits, 1));
    key += piece;
    text.remove_prefix(piece.size());
  }
  return lower_case(key);
}

bool natural_less(std::string_view a, std::string_view b) {
  return std::pair(natural_key(a), a) < std::pair(natural_key(b), b);
}

std::string in_quotes(std::string_view text) {
  std::size_t size = std::min<std::size_t>(text.size(), 80);
  while (size < text.size() && (text[size] & 0xc0) == 0x80 && size < 84) ++size;  // end on a whole letter
  std::string shown(text.substr(0, size));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, text.size() > size ? "..." : "");
}

std::string in_quotes(const std::vector<std::string>& texts, std::size_t most) {
  std::string list;
  for (std::size_t i = 0; i < std::min(texts.size(), most); ++i)
    list += (i > 0 ? ", " : "") + in_quotes(texts[i]);
  return texts.size() > most ? fmt::format("{} and {} more", list, texts.size() - most) : list;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace milgrad::app
