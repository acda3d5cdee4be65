// The course's exercises, solutions and worked numbers, each in a namespace of its own, so that one
// compilation serves them all.
#include <unistd.h>

#include <fstream>
#include <set>

#include <milgrad/apps/exercises/checks.hpp>
#include <milgrad/tests/apps/docs.hpp>

// clang-format off
namespace exercise_1 {
#include <milgrad/apps/exercises/1_softplus.cpp>
}
namespace solution_1 {
#include <milgrad/apps/exercises/solutions/1_softplus.cpp>
}
namespace exercise_2 {
#include <milgrad/apps/exercises/2_backward.cpp>
}
namespace solution_2 {
#include <milgrad/apps/exercises/solutions/2_backward.cpp>
}
namespace exercise_3 {
#include <milgrad/apps/exercises/3_unbroadcast.cpp>
}
namespace solution_3 {
#include <milgrad/apps/exercises/solutions/3_unbroadcast.cpp>
}
namespace exercise_4 {
#include <milgrad/apps/exercises/4_strides.cpp>
}
namespace solution_4 {
#include <milgrad/apps/exercises/solutions/4_strides.cpp>
}
namespace exercise_5 {
#include <milgrad/apps/exercises/5_unfold.cpp>
}
namespace solution_5 {
#include <milgrad/apps/exercises/solutions/5_unfold.cpp>
}
namespace exercise_6 {
#include <milgrad/apps/exercises/6_pooling.cpp>
}
namespace solution_6 {
#include <milgrad/apps/exercises/solutions/6_pooling.cpp>
}
namespace exercise_7 {
#include <milgrad/apps/exercises/7_optimizer.cpp>
}
namespace solution_7 {
#include <milgrad/apps/exercises/solutions/7_optimizer.cpp>
}
namespace exercise_8 {
#include <milgrad/apps/exercises/8_kernel.cpp>
}
namespace solution_8 {
#include <milgrad/apps/exercises/solutions/8_kernel.cpp>
}
namespace worked_numbers {
#include <milgrad/apps/exercises/course.cpp>
}
// clang-format on

namespace {

struct Printed {
  int status;
  std::string text;
};

/// Runs a `main` in a scratch folder.
Printed run_main(int (*program)()) {
  const Scratch folder;
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  std::fflush(stdout);
  const int terminal = dup(STDOUT_FILENO);
  const bool redirected = std::freopen("printed", "w", stdout) != nullptr;
  const int status = program();
  std::fflush(stdout);
  dup2(terminal, STDOUT_FILENO);
  close(terminal);
  std::filesystem::current_path(before);
  REQUIRE(redirected);
  return {status, contents_of(folder / "printed")};
}

}  // namespace

TEST_CASE("each solution passes") {
  for (const auto solution : {solution_1::main, solution_2::main, solution_3::main, solution_4::main,
                              solution_5::main, solution_6::main, solution_7::main, solution_8::main}) {
    const Printed printed = run_main(solution);
    CHECK_THAT(printed.text, Says("Solved."));
    CHECK(printed.status == 0);
  }
}

TEST_CASE("each exercise fails while its gap is unfilled") {
  for (const auto exercise : {exercise_1::main, exercise_2::main, exercise_3::main, exercise_4::main,
                              exercise_5::main, exercise_6::main, exercise_7::main, exercise_8::main}) {
    const Printed printed = run_main(exercise);
    CHECK_THAT(printed.text, Says("not filled in"));
    CHECK(printed.status == 1);
  }
}

TEST_CASE("a wrong answer is told which case fails, and why") {
  const Printed printed = run_main(
      [] { return course::check_element([](const Tensor& x, Index n) { return x.data<float>()[n]; }); });
  CHECK_THAT(printed.text,
             Says("ok      a fresh tensor") && Says("FAILED  a transpose") && Says("should give\n[[1, 4]"));
}

TEST_CASE("the course shows the numbers that its program prints") {
  std::string shown;
  for (const auto& page : pages_in("docs/course")) {
    for (const Block& block : fenced_blocks(page, "text")) {
      if (block.line_before == "<!-- printed -->")
        shown += fmt::format("\nChapter {}\n{}", page.filename().string()[0], block.text);
    }
  }
  CHECK(shown == run_main(worked_numbers::main).text);
}

TEST_CASE("the library's files that the course links to have at most 2,500 lines") {
  std::set<std::string> files;
  for (const auto& page : pages_in("docs/course")) {
    for (const std::string& link : links_in(page)) {
      if (link.starts_with("../../") && !link.starts_with("../../apps/")) files.insert(link.substr(6));
    }
  }
  Index lines = 0;
  for (const std::string& file : files) {
    CHECK_THAT(contents_of(project_root() / "docs/course/README.md"), Says(file));
    lines += std::ranges::count(contents_of(project_root() / file), '\n');
  }
  CHECK(files.size() > 20);
  CHECK(lines <= 2500);
}
