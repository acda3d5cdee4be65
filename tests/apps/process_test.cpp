// The command under the limits that a cluster or a container sets.
#include <milgrad/tests/apps/shell.hpp>

TEST_CASE("a job that was given one core uses one thread") {
  const Shell shell;
  for (const std::string setting : {"OMP_NUM_THREADS=1", "OMP_NUM_THREADS=1,4", "SLURM_CPUS_PER_TASK=1"})
    CHECK(shell.json(setting + " milgrad train bags.csv --epochs 1 --out a --overwrite")["threads"] == 1);
  CHECK(shell.json("OMP_NUM_THREADS=1 milgrad train bags.csv --epochs 1 --threads 3 --out b")["threads"] ==
        3);
  CHECK(shell.json("OMP_NUM_THREADS=many milgrad train bags.csv --epochs 1 --out c")["threads"] >= 1);
}

#ifdef __x86_64__
TEST_CASE("OpenBLAS gets the kernel for the CPU's best instruction set") {
  const std::string best = instruction_sets().front();
  const Shell shell;
  shell.run("unset OPENBLAS_CORETYPE; milgrad --version");
  if (best == "avx512") CHECK_THAT(shell.text("stdout"), Says("SkylakeX"));
  if (best == "avx2") CHECK_THAT(shell.text("stdout"), Says("Haswell") || Says("Zen"));
}
#endif

TEST_CASE("under a cap on memory a run ends, or says that memory is short") {
  const Shell shell;
  if (shell.run("ulimit -v 2000000; milgrad --version") != 0)
    return;                            // a sanitizer maps terabytes as it starts
  std::string rows = "bag,label,a\n";  // the attention's products are large enough for OpenBLAS
  for (int i = 0; i < 1000; ++i) rows += fmt::format("{},{},{}\n", i % 4, i % 2, i);
  shell.write("long.csv", rows);
  const auto train_under = [&](int megabytes) {
    return shell.run(
        fmt::format("ulimit -v {}; timeout 60 milgrad train long.csv --epochs 1 --embed 256 --hidden 256 "
                    "--threads 2 --out a --overwrite",
                    megabytes * 1024));
  };
  for (const int megabytes : {120, 250, 330, 420}) {
    const int status = train_under(megabytes);
    INFO(megabytes << " MB: " << shell.text("stderr"));
    CHECK((status == 0 || (status == 1 && shell.text("stderr").find("memory") != std::string::npos)));
  }
  CHECK(train_under(1500) == 0);
}
