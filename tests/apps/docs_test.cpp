// The docs quote code that is compiled, and commands that run.
#include <milgrad/tests/apps/docs.hpp>
#include <milgrad/tests/apps/shell.hpp>

namespace {

std::string without_spaces(std::string text) {
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
  return text;
}

std::vector<std::filesystem::path> all_pages() {
  std::vector<std::filesystem::path> pages = pages_in("docs");
  pages.push_back(project_root() / "README.md");
  return pages;
}

}  // namespace

TEST_CASE("every block of code in the docs is in the file that it names") {
  int quoted = 0;
  for (const auto& page : all_pages()) {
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

TEST_CASE("every link in the docs leads to a file") {
  for (const auto& page : all_pages()) {
    for (const std::string& link : links_in(page)) {
      INFO(page << ": " << link);
      CHECK(std::filesystem::exists(page.parent_path() / link));
    }
  }
}

TEST_CASE("the commands of the pages run as written") {
  for (const char* page : {"docs/data.md", "docs/evaluation.md", "docs/extending.md", "docs/study.md"}) {
    const Shell shell;
    std::filesystem::create_directory_symlink(project_root() / "apps", shell / "apps");
    std::filesystem::create_directory_symlink(MILGRAD_BINARIES, shell / "build");
    const std::vector<Block> blocks = fenced_blocks(project_root() / page, "sh");
    CHECK_FALSE(blocks.empty());
    std::string script = "set -ex; export HOME=$PWD\n";
    for (const Block& block : blocks) script += block.text;
    const int status = shell.run(script);
    INFO(page << "\n" << shell.text("stderr"));
    CHECK(status == 0);
  }
}
