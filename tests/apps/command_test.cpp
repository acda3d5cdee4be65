// The milgrad command, run as a user runs it.
#include <milgrad/tests/apps/shell.hpp>

TEST_CASE("the demo learns its images, and says which") {
  const Shell shell;
  const auto results =
      shell.json("milgrad mnist --epochs 4 --num_bags_test 200 --reg 0.0001 --no-cuda --out a");
  const bool has_fashion = std::filesystem::exists("/usr/share/datasets/fashion-mnist");
  CHECK(results["dataset"] == (has_fashion ? "fashion-mnist" : "drawn"));
  CHECK(results["test"]["auc"].get<double>() > 0.85);
  CHECK(results["test"]["key_instance_hit_rate"].get<double>() > 0.7);
  CHECK(shell.text("stdout") == shell.text("a/metrics.json"));
  CHECK_THAT(shell.text("stderr"),
             Says(has_fashion ? "Fashion-MNIST" : "not real handwriting") && !Says("\r"));
  const std::string page = shell.text("a/report.html");
  CHECK_THAT(page, Says("To get the digits") && Says("ROC curve") && !Says("http"));
  CHECK(Says("worst mistakes").match(page) == (results["test"]["accuracy"] < 1));
}

TEST_CASE("the same seed gives the same bytes") {
  const Shell shell;
  const std::string command =
      "milgrad mnist --recipe augmented --epochs 2 --num-bags-train 6 --num-bags-test 2 --threads 2 ";
  for (const char* flags : {"--out a", "--out b", "--out c --seed 2"}) shell.json(command + flags);
  CHECK((shell.text("a/model.safetensors") == shell.text("b/model.safetensors")));
  CHECK((shell.text("a/model.safetensors") != shell.text("c/model.safetensors")));
}

TEST_CASE("wrong usage gets one line and exit status 2") {
  const Shell shell;
  const std::string command =
      GENERATE("", "mnist --lr nan", "mnist --epochs 0", "mnist --seed -1", "mnist --model none",
               "mnist --data nowhere", "cv bags.csv --shard 3/2 --out a", "cv bags.csv --folds 99",
               "train nowhere.csv", "train bags.csv --resume", "predict bags.csv bags.csv",
               "train bags.csv --out bags.csv/x", "trian", "train", "train bags.csv bags.csv",
               "train bags.csv --epoch 1", "train bags.csv --epochs", "train bags.csv --lr 1e999");
  INFO(command);
  CHECK(shell.run("milgrad " + command +
                  " 2>&1 >/dev/null | grep -v -e '^[0-9]* bags' -e ^note: >&2; exit 0") == 0);
  const std::string message = shell.text("stderr");
  CHECK(std::count(message.begin(), message.end(), '\n') == 1);
  CHECK(shell.run("milgrad " + command) == 2);
  CHECK_FALSE(std::filesystem::exists(shell / "runs"));
}

TEST_CASE("every command's help has an example") {
  const Shell shell;
  for (const std::string command :
       {"mnist", "reproduce", "check", "train", "cv", "predict", "export", "bench", "compare", "extract"}) {
    CHECK(shell.run("milgrad " + command + " --help") == 0);
    const std::string help = shell.text("stdout");
    CHECK_THAT(help.substr(help.find("Example:")), Says("milgrad " + command));
  }
}

TEST_CASE("train and predict give one probability, and ids stay text") {
  const Shell shell;
  shell.write("odd.csv", "bag,label,a\n<script>,=1+1,1\n\"x,\"\"y\",b,2\n=cmd,b,3\n");
  shell.json("milgrad train odd.csv --epochs 2 --out a");
  shell.json("milgrad predict a/model.safetensors odd.csv --out b");
  CHECK(shell.text("a/predictions.csv") == shell.text("b/predictions.csv"));
  CHECK(shell.text("a/attention.csv") == shell.text("b/attention.csv"));
  CHECK_THAT(shell.text("b/predictions.csv"),
             Says("<script>,'=1+1,") && Says("\n\"x,\"\"y\",b,") && Says("\n'=cmd,"));
  CHECK_THAT(shell.text("b/report.html"), Says("&lt;script&gt;") && !Says("<script"));
}

TEST_CASE("predict prints its first predictions, and no class counts for bags without labels") {
  const Shell shell;
  shell.write("old.csv", "bag,label,a\nx,no,-1\ny,yes,1\n");
  shell.write("new.csv", "bag,a\nn1,1\nn2,-1\nn3,1\nn4,1\nn5,1\nn6,1\n");
  shell.json("milgrad train old.csv --recipe plain --lr 0.01 --out a");
  REQUIRE(shell.run("milgrad predict a new.csv") == 0);
  CHECK_THAT(shell.text("stdout"),
             Says("'n1': predicted yes, p(yes) = ") && Says("'n2': predicted no") && !Says("'n6'"));
  CHECK_THAT(shell.text("stderr"), !Says("of class"));
}

TEST_CASE("a model that may be at chance beats no baseline, and folds without a figure are counted") {
  const Shell shell;
  Random random(1);
  std::string table = "bag,label,a\n";
  for (int bag = 0; bag < 12; ++bag) table += fmt::format("b{},{},{}\n", bag, bag % 2, random.normal());
  shell.write("noise.csv", table);
  for (int seed = 1; seed <= 3; ++seed) {
    const std::string out = std::to_string(seed);
    const auto results =
        shell.json("milgrad cv noise.csv --embed 4 --epochs 1 --seed " + out + " --out " + out);
    REQUIRE(results["cv"]["interval"]["low"]["auc"] <= 0.5);
    CHECK_THAT(shell.text(out + "/report.html"), !Says("model beats") && Says("defined in 2 of the"));
  }
}

TEST_CASE("results are never overwritten unasked") {
  const Shell shell;
  shell.json("milgrad train bags.csv --epochs 1 --out a");
  const std::string model = shell.text("a/model.safetensors");
  for (const char* command :
       {"train bags.csv --epochs 1 --seed 2 --out a", "train bags.csv --epochs 1 --seed 2 --out a --resume",
        "cv bags.csv --folds 2 --out a --resume", "predict a/model.safetensors bags.csv --out a --overwrite",
        "export a/model.safetensors a/model.safetensors --overwrite", "export a/model.safetensors bags.csv",
        "predict a bags.csv --out a --overwrite"}) {
    CHECK(shell.run(std::string("milgrad ") + command) == 2);
  }
  CHECK((shell.text("a/model.safetensors") == model));
  shell.json("milgrad train bags.csv --epochs 1 --seed 2 --out a --overwrite");
  CHECK((shell.text("a/model.safetensors") != model));
}

TEST_CASE("after kill -9 or a full disk, --resume ends with the same bytes") {
  const Shell shell;
  const std::string program = GENERATE("milgrad", "own_model");
  const std::string train = program + " train bags.csv --embed 32 --hidden 8 --epochs 30 " +
                            (program == "milgrad" ? "" : "--model context --batch-size 2 ") + "--out ";
  shell.json(train + "whole");
  // Its progress goes to a pipe that is nearly full and that nobody reads, so it cannot finish before the
  // kill.
  shell.run("mkfifo pipe; exec 3<>pipe; head -c 64800 /dev/zero >&3; " + train +
            "broken 2>pipe & for i in $(seq 3000); do [ -e broken/model.safetensors ] && break; sleep 0.01; "
            "done; kill -9 $!; wait");
  REQUIRE(load_safetensors(shell / "broken/checkpoint.safetensors").tensors.at("history").size(0) < 30);
  CHECK(shell.run(program + " predict broken/model.safetensors bags.csv --allow unfinished-model") == 0);
  CHECK(shell.run("ulimit -f 8; " + train + "broken --resume 2>/dev/null") == 1);
  for (const char* name : {".milgrad-new-0badf0/run.json", ".mine.part"})
    shell.write(std::string("broken/") + name, "");
  shell.json(train + "broken --resume");
  for (const std::string file : {"/model.safetensors", "/history.csv", "/predictions.csv"})
    CHECK((shell.text("broken" + file) == shell.text("whole" + file)));
  CHECK(shell.run("test \"$(find broken -name '.*')\" = broken/.mine.part") == 0);
}

TEST_CASE("a model of one's own is cross-validated, and predicts from its file in its own program") {
  const Shell shell;
  const std::string flags = " bags.csv --model context --embed 16 --hidden 8 --lr 0.01 --epochs 8 --out ";
  CHECK(shell.json("own_model cv" + flags + "cv --folds 3")["cv"]["auc"].get<double>() > 0.8);
  CHECK(shell.json("own_model train" + flags +
                   "a --set penalty=0.1")["settings"]["model_settings"]["penalty"] == "0.1");
  CHECK(shell.run("own_model train" + flags + "a --resume") == 2);
  CHECK(shell.run("own_model train" + flags + "c --set k=8") == 2);
  shell.json("own_model predict a/model.safetensors bags.csv --chunk-size 2 --out b");
  CHECK(shell.text("a/predictions.csv") == shell.text("b/predictions.csv"));
  CHECK(shell.text("a/attention.csv") == shell.text("b/attention.csv"));
  CHECK(shell.run("milgrad predict a/model.safetensors bags.csv") == 2);
  CHECK_THAT(shell.text("stderr"), Says("there is no model 'context' in this program"));
}

TEST_CASE("a run's splits.csv repeats it, and its folds' models know their bags") {
  const Shell shell;
  const std::string command =
      GENERATE("cv bags.csv --epochs 2 --embed 8 ", "train bags.csv --epochs 2 --embed 8 ");
  const bool cv = command.starts_with("cv");
  const auto first =
      shell.json("milgrad " + command + (cv ? "--folds 3 --repeats 2" : "--validation 0.3") + " --out a");
  const auto again = shell.json("milgrad " + command + "--splits a/splits.csv --out b");
  CHECK(again.at(cv ? "cv" : "validation") == first.at(cv ? "cv" : "validation"));
  const auto outside = shell.json("milgrad predict a bags.csv --allow seen-bags");
  CHECK(outside["seen_bags"].size() == 24);
  CHECK(outside["test"]["interval"]["by"] == "patient");
  CHECK(outside["test"]["patients"]["count"] == 12);
}

TEST_CASE("a name cannot steer the terminal") {
  const Shell shell;
  shell.write("odd.csv",
              "bag,label,a\nx,p\xc2\x9b"
              "2J,1\ny,q\xe2\x80\xae"
              "r,2\n");
  for (const char* flags : {"", " --json"}) {
    shell.run(std::string("milgrad train odd.csv --epochs 1") + flags);
    CHECK_THAT(shell.text("stdout") + shell.text("stderr"),
               Says("p?2J") && !Says("\xc2\x9b") && !Says("\xe2\x80\xae"));
  }
}

TEST_CASE("shards that run side by side join to the results of one run") {
  const Shell shell;
  const std::string cv = "milgrad cv bags.csv --folds 2 --repeats 2 --epochs 2 --embed 8 --out ";
  const auto whole = shell.json(cv + "whole");
  CHECK(whole["cv"]["interval"]["by"] == "patient");
  REQUIRE(shell.run("seq 3 | xargs -P 3 -I {} " + cv + "shared --threads 1 --shard {}/3") == 0);
  CHECK(shell.run(cv + "shared --lr 0.1") == 2);
  CHECK(shell.json(cv + "shared")["cv"] == whole["cv"]);
  CHECK(shell.text("shared/predictions.csv") == shell.text("whole/predictions.csv"));
}

TEST_CASE("a cell of reproduce is the run of mnist with the same flags") {
  const Shell shell;
  const auto grid =
      shell.json("milgrad reproduce --models max --bags 6 --seeds 2 --epochs 1 --num-bags-test 20");
  const auto single = shell.json(
      "milgrad mnist --model max --num-bags-train 6 --seed 2 --epochs 1 --num-bags-test 20 --threads 1");
  CHECK(grid["results"][0]["aucs"][1] == single["test"]["auc"]);
}

TEST_CASE("check and bench give their keys") {
  const Shell shell;
  const auto check = shell.json("gzip -k bags.csv && milgrad check bags.csv.gz");
  CHECK(check["classes"] == nlohmann::json{{"normal", 12}, {"tumor", 12}});
  CHECK((check["bags"] == 24 && check["features"] == 4 && check["problems"].empty()));
  CHECK(shell.json("milgrad bench train-musk --profile")["ms_per_bag"].get<double>() > 0);
  CHECK_THAT(shell.text("stderr"), Says("segment_softmax") && Says("backward ms"));
}

#ifdef __x86_64__
TEST_CASE("a slow OpenBLAS kernel gets a warning with the remedy") {
  const Shell shell;
  shell.run("OPENBLAS_CORETYPE=Prescott milgrad --version");
  const bool slow =
      shell.text("stdout").find("Prescott") != std::string::npos && instruction_sets()[0].starts_with("avx");
  shell.json("OPENBLAS_CORETYPE=Prescott milgrad check bags.csv");
  CHECK((shell.text("stderr").find("Set OPENBLAS_CORETYPE=") != std::string::npos) == slow);
}
#endif
