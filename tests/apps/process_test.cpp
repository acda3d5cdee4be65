// The command under the limits that a cluster or a container sets.
#include <milgrad/tests/apps/shell.hpp>

TEST_CASE("a job that was given one core uses one thread") {
  const Shell shell;
  for (const std::string setting : {"OMP_NUM_THREADS=1", "OMP_NUM_THREADS=1,4", "SLURM_CPUS_PER_TASK=1"})
    CHECK(shell.json(setting + " milgrad train bags.csv --epochs 1 --out a --overwrite")["threads"] == 1);
  CHECK(shell.json("OMP_NUM_THREADS=1 milgrad train bags.csv --epochs 1 --threads 3 --out b")["threads"] ==
        3);
  CHECK(shell.json("OMP_NUM_THREADS=many milgrad train bags.csv --epochs 1 --out c")["threads"] ==
        shell.json("env -u OMP_NUM_THREADS milgrad train bags.csv --epochs 1 --out d")["threads"]);
}

#ifdef __x86_64__
TEST_CASE("OpenBLAS gets the kernel for the CPU's best instruction set") {
  const std::string best = instruction_sets().front();
  const Shell shell;
  shell.run("unset OPENBLAS_CORETYPE; milgrad --version");
  const std::map<std::string, std::string> kernels = {{"avx512", "SkylakeX Cooperlake SapphireRapids"},
                                                      {"avx2", "Haswell Zen"}};
  const std::string text = shell.text("stdout"), lead = "BLAS kernel: OpenBLAS ";
  REQUIRE_THAT(text, Says(lead));
  const std::size_t start = text.find(lead) + lead.size();
  CHECK((!kernels.contains(best) ||
         app::is_one_of(text.substr(start, text.find('\n', start) - start), kernels.at(best))));
}
#endif

// A sanitizer maps terabytes as it starts. macOS enforces no cap on memory, and has no LD_LIBRARY_PATH.
#if defined(__linux__) && !defined(MILGRAD_SANITIZED)
namespace {

/// Writes the bags, and gives the command's arguments. With the plain kernels, the products go to OpenBLAS.
std::string train_on_long_bags(const Shell& shell) {
  std::string rows = "bag,label,a\n";
  for (int i = 0; i < 1000; ++i) rows += fmt::format("{},{},{}\n", i % 4, i % 2, i);
  shell.write("long.csv", rows);
  return "train long.csv --epochs 1 --embed 256 --hidden 256 --threads 2 --reference-kernels --out a "
         "--overwrite";
}

}  // namespace

TEST_CASE("under a cap on memory a run ends, or says that memory is short") {
  const Shell shell;
  const std::string train = train_on_long_bags(shell);
  const auto train_under = [&](int megabytes) {
    // OpenBLAS would spin for ever, which the limit on CPU seconds ends.
    return shell.run(fmt::format("ulimit -v {}; ulimit -t 60; milgrad {}", megabytes * 1024, train));
  };
  for (const int megabytes : {120, 250, 330, 420}) {
    const int status = train_under(megabytes);
    CHECK((megabytes > 120 || status == 1));  // OpenBLAS alone needs more
    INFO(megabytes << " MB: " << shell.text("stderr"));
    CHECK((status == 0 || (status == 1 && shell.text("stderr").find("memory") != std::string::npos)));
  }
  CHECK(train_under(1500) == 0);
}

#ifdef MILGRAD_OPENBLAS_BY_NAME  // a build that loads it by its path cannot be given a stand-in
TEST_CASE("the serial OpenBLAS is never called from two threads at once") {
  const Shell shell;
  shell.write("serial.c", R"(
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <unistd.h>
    static _Atomic int inside;
    void cblas_sgemm(int order, int ta, int tb, int m, int n, int k, float alpha, float* a, int lda, float* b,
                     int ldb, float beta, float* c, int ldc) {
      if (inside++ > 0) abort();
      fputs("sgemm\n", stderr);
      usleep(5000);
      for (int column = 0; column < n; ++column) memset(c + column * ldc, 0, m * sizeof *c);
      --inside;
    }
    void cblas_dgemm(void) { abort(); }
    void openblas_set_num_threads(int count) {}
    int openblas_get_num_threads(void) { return 1; }
    int openblas_get_parallel(void) { return 0; }
    char* openblas_get_corename(void) { return "StandIn"; })");
  REQUIRE(shell.run("cc -shared -fPIC serial.c -o libopenblas.so.0") == 0);
  const std::string milgrad = "LD_LIBRARY_PATH=\"$PWD:$LD_LIBRARY_PATH\" milgrad ";
  shell.run(milgrad + "--version");
  REQUIRE_THAT(shell.text("stdout"), Says("StandIn"));
  CHECK(shell.run(milgrad + train_on_long_bags(shell)) == 0);
  CHECK_THAT(shell.text("stderr"), Says("sgemm") && Says("serial build"));
}
#endif
#endif
