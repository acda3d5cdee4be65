// What a run leaves in its folder, and what a later command makes of it.
#include <milgrad/readers.hpp>
#include <milgrad/tests/apps/shell.hpp>

TEST_CASE("files of format version 1 still open") {
  const Shell shell;
  std::filesystem::copy(fixture("format_1"), shell / "old", std::filesystem::copy_options::recursive);
  const std::string flags = " bags.csv --recipe plain --embed 4 --hidden 2 --resume ";
  const auto stored = [&](const std::string& run) {
    return nlohmann::json::parse(contents_of(fixture("format_1/" + run + "/metrics.json")));
  };
  const auto close = [](const nlohmann::json& a, const nlohmann::json& b) {
    return std::abs(a["loss"].get<double>() - b["loss"].get<double>()) < 1e-5;
  };
  CHECK(close(shell.json("milgrad predict old/train/model.safetensors bags.csv")["test"],
              stored("train")["train"]));
  CHECK(shell.json("milgrad train" + flags + "--epochs 3 --out old/train")["kept_epoch"] == 3);
  CHECK_THAT(shell.text("stderr"), !Says("epoch 2/3"));
  CHECK(close(shell.json("milgrad cv" + flags + "--epochs 2 --folds 2 --out old/cv")["cv"],
              stored("cv")["cv"]));
}

TEST_CASE("a run of format version 1 goes on with its own defaults, and a new run has today's") {
  const Shell shell;
  std::filesystem::copy(fixture("format_1"), shell / "old", std::filesystem::copy_options::recursive);
  const std::string command =
      "milgrad train old/images --labels old/images/labels.csv --recipe augmented --embed 4 --hidden 2 "
      "--out old/augmented ";
  const auto stored = nlohmann::json::parse(shell.text("old/augmented/run.json"))["settings"];
  for (int again = 0; again < 2; ++again) {  // the first rewrites run.json
    const auto settings = shell.json(command + "--resume")["settings"];
    for (const auto& item : stored.items())
      CHECK((item.key() == "data_fingerprint" || settings[item.key()] == item.value()));
    CHECK(settings["encoder"] == "lenet");
  }
  const auto fresh = shell.json(command + "--overwrite --epochs 1")["settings"];
  CHECK(fresh["encoder"] == "lenet_max");
  CHECK(fresh["distortion"] != stored["distortion"]);
}

TEST_CASE("files of format versions 2, 3 and 4 still open") {
  const Shell shell;
  const std::string format = GENERATE("format_2/", "format_3/", "format_4/");
  std::filesystem::copy(fixture(format), shell / "old", std::filesystem::copy_options::recursive);
  const std::string flags = " bags.csv --embed 4 --hidden 2 --resume ";
  const auto gives = [&](const std::string& command, const char* key, const std::string& run,
                         const char* stored_key) {
    const auto stored = nlohmann::json::parse(contents_of(fixture(format + run + "/metrics.json")));
    return std::abs(shell.json("milgrad " + command)[key]["loss"].get<double>() -
                    stored[stored_key]["loss"].get<double>()) < 1e-5;
  };
  CHECK(gives("predict old/train bags.csv --allow seen-bags", "test", "train", "train"));
  CHECK(gives("predict old/ensemble bags.csv --allow seen-bags", "test", "ensemble", "train"));
  CHECK(gives("train" + flags + "--epochs 2 --members 2 --sensitivity 0.9 --out old/ensemble", "train",
              "ensemble", "train"));
  CHECK(gives("cv" + flags + "--epochs 2 --folds 2 --out old/cv", "cv", "cv", "cv"));
  CHECK(shell.json("milgrad predict old/cv bags.csv")["seen_bags"].size() == 24);
  CHECK(shell.json("milgrad train" + flags + "--recipe plain --epochs 3 --out old/train")["kept_epoch"] == 3);
  CHECK_THAT(shell.text("stderr"), !Says("epoch 2/3"));
}

TEST_CASE("a run of an older format does not go on with other data or settings") {
  const Shell shell;
  const std::string format = GENERATE("format_1", "format_2", "format_3");
  std::filesystem::copy(fixture(format), shell / "old", std::filesystem::copy_options::recursive);
  shell.run("sed '$s/.$/1/; $s/$/1/' bags.csv >other.csv");
  const std::string flags = " --recipe plain --embed 4 --hidden 2 --epochs 3 --resume --out old/train";
  CHECK(shell.run("milgrad train other.csv" + flags) == 2);
  CHECK_THAT(shell.text("stderr"), Says("differs in its data"));
  CHECK(shell.run("milgrad train bags.csv --clip-norm 1" + flags) == 2);
  CHECK_THAT(shell.text("stderr"), Says("differs in its clip_norm"));
}

TEST_CASE("a failed run's settings do not reach the next run in its folder") {
  const Shell shell;
  std::filesystem::copy(fixture("format_1/images"), shell / "images");
  const std::string train = "milgrad train images --embed 4 --hidden 2 --epochs 1 --out a ";
  shell.json(train + "--encoder lenet");
  shell.run("cd a && ls | grep -v run.json | xargs rm -r");
  CHECK(shell.json(train + GENERATE("", "--resume"))["settings"]["encoder"] == "lenet_max");
}

TEST_CASE("a given task wins over that of the model to start from") {
  const Shell shell;
  shell.write("both.csv", "bag,label,a\nw,0,1\nx,1,2\ny,0,3\nz,1,4\n");
  shell.json("milgrad train both.csv --task regression --epochs 1 --out a");
  const std::string train = "milgrad train both.csv --init a/model.safetensors --epochs 1";
  CHECK(shell.json(train)["settings"]["task"] == "regression");
  CHECK(shell.json(train + " --task classification")["settings"]["task"] == "classification");
}

TEST_CASE("a run that goes on removes what was made from its older model") {
  const Shell shell;
  const std::string train = "milgrad train bags.csv --recipe plain --embed 4 --out a --resume --epochs ";
  shell.json(train + "1 --embeddings");
  shell.json(train + "1");
  CHECK(shell.run("test -e a/embeddings.csv") == 0);
  shell.json(train + "2");
  CHECK(shell.run("test -e a/embeddings.csv") == 1);
}

TEST_CASE("a model that was to be calibrated is refused until its run has finished") {
  const Shell shell;
  const Dataset data{toy_bags(10)};
  const std::string calibrates = GENERATE("true", "false");
  Recipe recipe = make_recipe(data, {{"epochs", "1"}, {"embed", "4"}, {"calibrate", calibrates}});
  recipe.training.on_checkpoint = [](const Checkpoint&) { throw std::runtime_error("killed"); };
  CHECK_THROWS_WITH(fit_recipe(data, recipe, {shell / "killed"}), "killed");
  shell.write("new.csv", "bag,a,b,c,d\nx,1,2,0,1\n");
  CHECK(shell.run("milgrad predict killed new.csv") == (calibrates == "true" ? 2 : 0));
  CHECK_THAT(shell.text("stderr"), Says("did not finish"));
  CHECK(shell.run("milgrad predict killed new.csv --allow unfinished-model") == 0);
  recipe.training.on_checkpoint = nullptr;
  fit_recipe(data, recipe, {shell / "killed"});
  CHECK(shell.run("milgrad predict killed new.csv") == 0);
  CHECK_THAT(shell.text("stderr"), !Says("did not finish"));
}

TEST_CASE("folds that a program stored in format 2 or 3 are taken up, by the same run alone") {
  const Shell shell;
  const std::string format = GENERATE("format_2", "format_3");
  std::filesystem::copy(fixture(format + "/cv/milgrad-parts"), shell / "folds");
  const Dataset data = read_dataset(shell / "bags.csv");
  Recipe recipe = make_recipe(data, {{"embed", "4"},
                                     {"hidden", "2"},
                                     {"epochs", "2"},
                                     {"calibrate", "false"},
                                     {"inner_folds", "5"},
                                     {"holds_probabilities", "false"}});
  recipe.training.on_step = [](double) { throw std::logic_error("a fold ran again"); };
  const CvOptions options{.folds = 2, .jobs = {shell / "folds"}};
  Recipe wider = recipe, faster = recipe;
  wider.architecture.embed = 5;
  faster.training.lr = 0.1;
  Dataset changed = data;
  changed.bags[0] = Bag(data.bags[0].id, data.bags[0].instances() + 1, data.bags[0].label);
  changed.bags[0].group = data.bags[0].group;
  CHECK_THROWS_WITH(cross_validate_recipe(data, wider, options), Says("differs in its embed"));
  CHECK_THROWS_WITH(cross_validate_recipe(data, faster, options), Says("differs in its lr"));
  CHECK_THROWS_WITH(cross_validate_recipe(changed, recipe, options), Says("differs in its data"));
  const auto stored = nlohmann::json::parse(contents_of(fixture(format + "/cv/metrics.json")));
  CHECK(cross_validate_recipe(data, recipe, options).mean["auc"] == stored["cv"]["auc"]);
}

TEST_CASE("a fold's model of another run is refused, and a lost one is trained again") {
  const Shell shell;
  const std::string cv = "milgrad cv bags.csv --folds 3 --epochs 1 --embed 4 --resume --out ";
  shell.json(cv + "a");
  shell.json(cv + "b --seed 2");
  const std::string own = shell.text("a/fold-models/3.safetensors");
  for (const char* stranger : {"b/fold-models/3.safetensors", "a/fold-models/1.safetensors"}) {
    shell.write("a/fold-models/3.safetensors", shell.text(stranger));
    CHECK(shell.run("milgrad predict a bags.csv") == 2);
    CHECK(shell.run(cv + "a") == 2);
    CHECK_THAT(shell.text("stderr"), Says("another run or fold"));
  }
  std::filesystem::remove(shell / "a/fold-models/3.safetensors");
  CHECK_THROWS_WITH(load_fold_models(shell / "a/fold-models"), Says("lacks the model of fold 3"));
  shell.json(cv + "a");
  CHECK((shell.text("a/fold-models/3.safetensors") == own));
}
