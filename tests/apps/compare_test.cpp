#include <milgrad/tests/apps/shell.hpp>

#include <milgrad/apps/study/files/comparison.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace {

std::filesystem::path stored_predictions(const Scratch& scratch, const std::string& name,
                                         const std::string& csv, const std::string& task = "classification") {
  std::filesystem::path folder = scratch.path() / name;
  std::filesystem::create_directory(folder);
  io::write_file(folder / "predictions.csv", csv);
  io::write_file(folder / "metrics.json",
                 R"({"command": "predict", "test": {}, "settings": {"task": ")" + task + "\"}}");
  return folder;
}

}  // namespace

TEST_CASE("compare: rows pair by id and class name, and keep their own threshold") {
  const Scratch scratch;
  const std::string header = "bag,label,predicted,p_no,p_yes\n";
  const auto a = stored_predictions(
      scratch, "a", header + "'=1,no,no,0.9,0.1\n007,yes,no,0.7,0.3\n7,yes,yes,0,1\nnew,,no,1,0\n");
  const auto b = stored_predictions(
      scratch, "b",
      "bag,label,predicted,p_yes,p_no\n7,yes,yes,1,0\n007,yes,yes,0.3,0.7\n'=1,no,no,0.1,0.9\n");
  const Comparison comparison = compare_runs({a, b});
  CHECK(comparison.data.bags.at(0).id == "=1");
  CHECK(comparison.runs[1].difference.mean["auc"] == 0);
  CHECK(comparison.runs[1].difference.mean["sensitivity"] == 0.5);

  const auto against = [&](const std::string& csv, const std::string& task = "classification") {
    compare_runs({a, stored_predictions(scratch, "c", csv, task)});
  };
  CHECK_THROWS_WITH(against(header + "7,yes,yes,0,1\n"), Says("other bags") && Says("'007'"));
  CHECK_THROWS_WITH(against(header + "'=1,no,no,1,0\n007,no,no,1,0\n7,yes,yes,0,1\n"),
                    Says("other labels") && Says("'007'"));
  CHECK_THROWS_WITH(against("bag,time,event,risk\n7,1,1,0.5\n", "survival"), Says("other tasks"));
  CHECK_THROWS_WITH(against(header + "7,yes,yes,0,one\n"), Says("line 2") && Says("not a number"));
  CHECK_THROWS_WITH(compare_runs({a}), Says("at least two"));
}

TEST_CASE("compare: the command gives each run's own figures, and their difference") {
  const Shell shell;
  const auto a = shell.json("milgrad cv bags.csv --folds 2 --epochs 1 --out a");
  const auto b = shell.json("milgrad cv bags.csv --folds 2 --repeats 2 --epochs 1 --seed 2 --out b");
  const auto results = shell.json("milgrad compare a b --out both");
  CHECK(results["runs"][0]["interval"]["low"]["auc"] == a["cv"]["interval"]["low"]["auc"]);
  const auto& difference = results["differences"][0];
  CHECK(std::abs(difference["auc"].get<double>() -
                 (b["cv"]["auc"].get<double>() - a["cv"]["auc"].get<double>())) < 1e-9);
  CHECK(difference["interval"]["by"] == "patient");
  CHECK_THAT(shell.text("both/report.html"), Says("paired 95% interval"));
  CHECK(shell.run("milgrad compare a nowhere") == 2);
}
