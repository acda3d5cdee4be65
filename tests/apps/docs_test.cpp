// The docs quote code that is compiled, and commands that run.
#include <sstream>

#include <milgrad/tests/apps/shell.hpp>

namespace {

struct Block {
  std::string line_before, text;
};

std::vector<Block> fenced_blocks(const std::filesystem::path& page, const std::string& language) {
  std::istringstream in(contents_of(page));
  std::vector<Block> blocks;
  for (std::string line, previous; std::getline(in, line); previous = line) {
    if (line != "```" + language) continue;
    blocks.push_back({previous, ""});
    while (std::getline(in, line) && line != "```") blocks.back().text += line + "\n";
  }
  return blocks;
}

std::string without_spaces(std::string text) {
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
  return text;
}

std::filesystem::path project_root() { return fixture("../.."); }

}  // namespace

TEST_CASE("every block of code in the docs is in the file that it names") {
  std::vector<std::filesystem::path> pages = {project_root() / "README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(project_root() / "docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  int quoted = 0;
  for (const auto& page : pages) {
    for (const char* language : {"cpp", "cmake"}) {
      for (const Block& block : fenced_blocks(page, language)) {
        INFO(page << "\n" << block.text);
        REQUIRE(block.line_before.starts_with("<!-- "));
        const std::string source =
            contents_of(project_root() / block.line_before.substr(5, block.line_before.size() - 9));
        CHECK(without_spaces(source).find(without_spaces(block.text)) != std::string::npos);
        ++quoted;
      }
    }
  }
  CHECK(quoted > 10);
}

TEST_CASE("the commands of the pages on data and evaluation run as written") {
  for (const char* page : {"docs/data.md", "docs/evaluation.md"}) {
    const Shell shell;
    std::filesystem::create_directory_symlink(project_root() / "apps", shell / "apps");
    std::filesystem::create_directory_symlink(MILGRAD_BINARIES, shell / "build");
    const std::vector<Block> blocks = fenced_blocks(project_root() / page, "sh");
    CHECK_FALSE(blocks.empty());
    for (const Block& block : blocks) {
      const int status = shell.run("set -e; export HOME=$PWD\n" + block.text);
      INFO(block.text << shell.text("stderr"));
      CHECK(status == 0);
    }
  }
}
