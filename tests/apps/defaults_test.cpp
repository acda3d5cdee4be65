// What the command does with no flag, where a figure could mislead.
#include <milgrad/tests/apps/shell.hpp>

namespace {

const std::string briefly = " --embed 4 --epochs 1 --batch-size 8 ";

/// noise.csv and sheet.csv: 48 bags, whose site mostly tells the label, and whose last 16 are marked for a
/// test.
void write_marked_cohort(const Shell& shell) {
  Random random(1);
  std::string features = "bag,a,b\n", sheet = "bag,label,site,split\n";
  for (int bag = 0; bag < 48; ++bag) {
    for (int k = 0; k < 4; ++k)
      features += fmt::format("b{},{:.4f},{:.4f}\n", bag, random.normal(), random.normal());
    sheet += fmt::format("b{},{},{},{}\n", bag, bag % 2, "AB"[(bag + int(bag < 2)) % 2],
                         bag < 32 ? "train" : "test");
  }
  shell.write("noise.csv", features);
  shell.write("sheet.csv", sheet);
}

}  // namespace

TEST_CASE("train keeps to a sheet's split, cv says that it does not, and an override is in the headline") {
  const Shell shell;
  write_marked_cohort(shell);
  const std::string data = " noise.csv --labels sheet.csv" + briefly;
  const auto kept = shell.json("milgrad train" + data + "--out a");
  CHECK((kept["test"]["bags"] == 16 && kept["allowed"].empty() && kept.contains("gain_over_kernel")));
  CHECK(shell.json("milgrad predict a noise.csv --labels sheet.csv --where split=test")["seen_bags"].empty());

  REQUIRE(shell.run("milgrad train" + data + "--allow split-column --out b") == 0);
  CHECK_THAT(shell.text("stdout"),
             Says("train (48 bags)") && Says("Allowed despite the checks: split-column"));
  CHECK_THAT(shell.text("b/report.html"), Says("Allowed"));
  CHECK(nlohmann::json::parse(shell.text("b/metrics.json"))["allowed"] == nlohmann::json{"split-column"});

  REQUIRE(shell.run("milgrad cv" + data + "--folds 2") == 0);
  CHECK_THAT(shell.text("stdout"),
             Says("folds of its own") && Says("--split-column") && Says("sensitivity for '1'"));
}

TEST_CASE("a site is checked unasked") {
  const Shell shell;
  write_marked_cohort(shell);
  const auto results = shell.json("milgrad cv noise.csv --labels sheet.csv --folds 2" + briefly);
  CHECK(results["column_alone"]["site"]["auc"].get<double>() > 0.85);
  CHECK_THAT(results["warnings"].dump(), Says("--leave-out site"));
}

TEST_CASE("a split that leaks is refused by a name that allows it") {
  const Shell shell;
  shell.write("pairs.csv", "case_id,bag,label,a\np,w,0,1\np,x,0,2\nq,y,1,3\nq,z,1,4\n");
  shell.write("split.csv", "train,test\nw,x\ny,z\n");
  const std::string train = "milgrad train pairs.csv --splits split.csv" + briefly;
  CHECK(shell.run(train) == 2);
  CHECK_THAT(shell.text("stderr"), Says("--allow leaky-split"));
  CHECK(shell.json(train + "--allow leaky-split")["allowed"] == nlohmann::json{"leaky-split"});
}

TEST_CASE("a model file tells no patient, and its run does") {
  const Shell shell;
  shell.json("milgrad train bags.csv --out a" + briefly);
  CHECK(shell.json("milgrad predict a/model.safetensors bags.csv")["seen_bags"].size() == 24);
  std::filesystem::copy(shell / "a/model.safetensors", shell / "lone.safetensors");
  std::filesystem::copy(fixture("format_3/train/model.safetensors"), shell / "old.safetensors");
  shell.json("milgrad export old.safetensors clean.safetensors --format milgrad");
  CHECK(load_trained(shell / "old.safetensors").provenance.patients.size() == 12);
  for (const std::string file : {"lone.safetensors", "clean.safetensors"}) {
    const Provenance known = load_trained(shell / file).provenance;
    CHECK((known.bags.empty() && known.patients.empty()));
    REQUIRE(shell.run("milgrad predict " + file + " bags.csv") == 0);
    CHECK_THAT(shell.text("stdout"), Says("could not be checked"));
  }
  CHECK(shell.run("milgrad cv bags.csv --init a --folds 2") == 2);
  CHECK_THAT(shell.text("stderr"), Says("--init") && Says("--allow seen-by-init"));
}

TEST_CASE("the files name each embedding's fold, each logit, and each unusual bag") {
  const Shell shell;
  shell.json("milgrad cv bags.csv --folds 2 --embeddings --out a" + briefly);
  CHECK_THAT(shell.text("a/embeddings.csv"), Says("e4,fold\n"));
  CHECK_THAT(shell.text("a/predictions.csv"), Says(",patient,logit,raw_logit\n"));
  shell.write("new.csv", "bag,f1,f2,f3,f4\nusual,0.5,0.4,1,-1\nodd,500,0,1,0\n");
  shell.json("milgrad predict a new.csv --out b");
  CHECK_THAT(shell.text("b/predictions.csv"), Says(",unusual\n") && Says("reaches 500"));
}

TEST_CASE("a flag that the run never reads is refused, but not one that restates a default") {
  const Shell shell;
  write_marked_cohort(shell);
  shell.run("sed '2,9s/train/val/' sheet.csv >three.csv");
  const std::string train = "milgrad train noise.csv --labels three.csv" + briefly;
  for (const std::string idle :
       {"--momentum 0.2", "--validation 0.5", "--hidden 3 --model mean", "--by site --allow split-column"}) {
    CHECK(shell.run(train + idle) == 2);
    CHECK_THAT(shell.text("stderr"), Says("milgrad: " + idle.substr(0, idle.find(' '))));
  }
  shell.json(train + "--momentum 0.9 --validation 0 --hidden 64 --model mean --encoder lenet --calibrate");
  shell.json("milgrad cv noise.csv --labels three.csv --leave-out site --repeats 1" + briefly);
}

TEST_CASE("a class with a control character leaves the charts well formed") {
  const Shell shell;
  shell.run("sed 's/tumor/tu\\x1bmor/' bags.csv >odd.csv");
  shell.json("milgrad train odd.csv --out a" + briefly);
  CHECK_THAT(shell.text("a/report-charts/roc.svg"), Says("class") && !Says("\x1b"));
}
