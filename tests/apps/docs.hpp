// Reading the docs' pages.
#pragma once

#include <sstream>

#include <milgrad/tests/application.hpp>

inline std::filesystem::path project_root() { return fixture("../.."); }

/// In the order of their names, with those in folders below.
inline std::vector<std::filesystem::path> pages_in(const std::string& folder) {
  std::vector<std::filesystem::path> pages;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(project_root() / folder)) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  std::sort(pages.begin(), pages.end());
  return pages;
}

struct Block {
  std::string line_before, text;
};

inline std::vector<Block> fenced_blocks(const std::filesystem::path& page, const std::string& language) {
  std::istringstream in(contents_of(page));
  std::vector<Block> blocks;
  for (std::string line, previous; std::getline(in, line); previous = line) {
    if (line != "```" + language) continue;
    blocks.push_back({previous, ""});
    while (std::getline(in, line) && line != "```") blocks.back().text += line + "\n";
  }
  return blocks;
}

/// The files that a page links to, without any #section.
inline std::vector<std::string> links_in(const std::filesystem::path& page) {
  const std::string text = contents_of(page);
  std::vector<std::string> links;
  bool in_code = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '`') in_code = !in_code;
    if (in_code || text.compare(at, 2, "](") != 0) continue;
    const std::string link = text.substr(at + 2, text.find_first_of("#)", at) - at - 2);
    if (!link.empty() && !link.starts_with("http")) links.push_back(link);
  }
  return links;
}
