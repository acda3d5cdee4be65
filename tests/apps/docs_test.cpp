// The docs quote code that is compiled, and commands that run.
#include <regex>
#include <set>

#include <milgrad/apps/study/report/html.hpp>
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
  pages.push_back(project_root() / "CHANGELOG.md");
  return pages;
}

/// Made-up files, with the names and layouts of the data that the pages speak of.
void write_stand_ins(const Shell& shell) {
  Random random(1);
  const auto image = [&](int side) {
    std::vector<unsigned char> pixels(std::size_t(side) * side * 3);
    for (unsigned char& value : pixels) value = random.bits() % 200;
    return app::as_png(pixels, side, 3);
  };
  std::string table = "bag,label,x,y\n", nuclei = "file,patient_id,epithelial\n";
  std::string patients = "patient_id,haemorrhage\n";
  for (int bag = 0; bag < 24; ++bag) {
    const int label = bag % 2;
    shell.write(fmt::format("breast/{}/ytma{}_010704_{}.png", label ? "malignant" : "benign", bag, bag),
                image(64));
    patients += fmt::format("{},{}\n", bag, label);
    for (int i = 0; i < 2; ++i) {
      table += fmt::format("{},{},{},{}\n", bag, label, random.uniform(), random.uniform());
      nuclei += fmt::format("{}.png,{},{}\n", 2 * bag + i, bag, label * i);
      shell.write(fmt::format("colon/images/{}.png", 2 * bag + i), image(27));
      shell.write(fmt::format("ct/slices/{} ({}).png", bag, i), image(32));
      shell.write(fmt::format("scans/{}/patient{}/slice{}.png", label ? "ill" : "healthy", bag, i),
                  image(32));
    }
  }
  for (const char* name : {"elephant.csv", "musk1.csv"}) shell.write(name, table);
  shell.write("unlabelled/patient99/slice1.png", image(32));
  shell.write("colon/nuclei.csv", nuclei);
  shell.write("ct/patients.csv", patients);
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

TEST_CASE("the long commands of the pages run, cut short") {
  const Shell shell;
  write_stand_ins(shell);
  std::filesystem::create_directory_symlink(project_root() / "apps", shell / "apps");
  std::filesystem::create_directory_symlink(MILGRAD_BINARIES, shell / "build");
  const std::map<std::string, std::string> shorter = {
      {"cv", " --epochs 1"},
      {"train", " --epochs 1"},
      {"mnist", " --epochs 1 --num-bags-test 4"},
      {"reproduce", " --epochs 1 --num-bags-test 4 --seeds 1 --models attention"},
      {"extract", " --encoder '" + fixture("encoders/basic").string() + "'"},
      {"bench", " --widths 0.1"}};
  for (const char* page : {"README.md", "docs/images.md", "docs/results.md", "docs/performance.md",
                           "docs/course/15-kernel.md"}) {
    int commands = 0;
    for (const Block& block : fenced_blocks(project_root() / page, "sh")) {
      std::istringstream lines(block.text);
      for (std::string line, program, command; std::getline(lines, line);) {
        std::istringstream(line) >> program >> command;
        if (program != "build/milgrad") continue;
#ifndef MILGRAD_WITH_HDF5
        if (command == "extract") continue;
#endif
        const int status = shell.run(shorter.contains(command) ? line + shorter.at(command) : line);
        INFO(line << "\n" << shell.text("stderr"));
        CHECK(status == 0);
        ++commands;
      }
    }
    CHECK(commands > 0);
  }
}

TEST_CASE("every flag that the docs name is one that a program takes") {
  const Shell shell;
  std::string known = contents_of(project_root() / "apps/peers/compare.py");
  for (const std::string command : {"mnist", "reproduce", "cv", "predict", "extract", "export", "bench"}) {
    shell.run("milgrad " + command + " --help");
    known += shell.text("stdout");
  }
  known += " --help --version";
  known += " --build --install --prefix --config --no-crop";  // CMake's, CPack's and QuPath's
  const std::regex flag("--[a-z][-a-z]*");
  const std::set<std::string> flags(std::sregex_token_iterator(known.begin(), known.end(), flag), {});
  for (const auto& page : all_pages()) {
    const std::string text = contents_of(page);
    for (std::sregex_token_iterator named(text.begin(), text.end(), flag), end; named != end; ++named) {
      INFO(page << ": " << named->str());
      CHECK(flags.contains(named->str()));
    }
  }
}

TEST_CASE("each figure of the README is in the page that gives its method") {
  const std::string readme = contents_of(project_root() / "README.md");
  const std::string methods =
      contents_of(project_root() / "docs/results.md") + contents_of(project_root() / "docs/performance.md");
  const std::size_t start = readme.find("## Figures");
  const std::string figures = readme.substr(start, readme.find("## Docs") - start);
  const std::regex decimal(R"(\d*\.\d+)");
  const std::set<std::string> measured(std::sregex_token_iterator(methods.begin(), methods.end(), decimal),
                                       {});
  const std::set<std::string> quoted(std::sregex_token_iterator(figures.begin(), figures.end(), decimal), {});
  CHECK(quoted.size() > 8);
  for (const std::string& figure : quoted) {
    INFO(figure);
    CHECK(measured.contains(figure));
  }
}
