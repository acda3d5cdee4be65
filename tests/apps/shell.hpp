#pragma once

#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include <milgrad/tests/application.hpp>

/// A scratch folder with bags.csv in it, and a shell there that has milgrad on its path.
class Shell : public Scratch {
 public:
  Shell() { std::filesystem::copy(fixture("format_1/bags.csv"), path()); }

  int run(const std::string& command) const {
    setenv("MILGRAD_TEST_FOLDER", path().c_str(), 1);
    setenv("MILGRAD_TEST_BINARIES", MILGRAD_BINARIES, 1);
    const std::string setup =
        R"(cd "$MILGRAD_TEST_FOLDER"; unset MILGRAD_DATA; export PATH="$MILGRAD_TEST_BINARIES:$MILGRAD_TEST_BINARIES/apps/examples:$PATH" XDG_CACHE_HOME="$PWD" MILGRAD_OFFLINE=1; )";
    const int status = std::system((setup + "(" + command + ") >stdout 2>stderr").c_str());
    return WEXITSTATUS(status);
  }
  nlohmann::json json(const std::string& command) const {
    const int status = run(command + " --json");
    INFO(command << "\n" << text("stderr"));
    REQUIRE(status == 0);
    return nlohmann::json::parse(text("stdout"));
  }
  std::string text(const std::string& name) const { return contents_of(path() / name); }
};
