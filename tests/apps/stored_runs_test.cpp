// What a run leaves in its folder, and what a later command makes of it.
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
    for (const auto& item : stored.items()) CHECK(settings[item.key()] == item.value());
    CHECK(settings["encoder"] == "lenet");
  }
  const auto fresh = shell.json(command + "--overwrite --epochs 1")["settings"];
  CHECK(fresh["encoder"] == "lenet_max");
  CHECK(fresh["distortion"] != stored["distortion"]);
}

TEST_CASE("files of format versions 2 and 3 still open") {
  const Shell shell;
  const std::string format = GENERATE("format_2/", "format_3/");
  std::filesystem::copy(fixture(format), shell / "old", std::filesystem::copy_options::recursive);
  const std::string flags = " bags.csv --embed 4 --hidden 2 --resume ";
  const auto gives = [&](const std::string& command, const char* key, const std::string& run,
                         const char* stored_key) {
    const auto stored = nlohmann::json::parse(contents_of(fixture(format + run + "/metrics.json")));
    return std::abs(shell.json("milgrad " + command)[key]["loss"].get<double>() -
                    stored[stored_key]["loss"].get<double>()) < 1e-5;
  };
  CHECK(gives("predict old/train bags.csv", "test", "train", "train"));
  CHECK(gives("predict old/ensemble bags.csv", "test", "ensemble", "train"));
  CHECK(gives("train" + flags + "--epochs 2 --members 2 --sensitivity 0.9 --out old/ensemble", "train",
              "ensemble", "train"));
  CHECK(gives("cv" + flags + "--epochs 2 --folds 2 --out old/cv", "cv", "cv", "cv"));
  CHECK(shell.json("milgrad predict old/cv bags.csv")["seen_bags"].size() == 24);
  CHECK(shell.json("milgrad train" + flags + "--recipe plain --epochs 3 --out old/train")["kept_epoch"] == 3);
  CHECK_THAT(shell.text("stderr"), !Says("epoch 2/3"));
}

TEST_CASE("a run of an older format does not go on with other data or settings") {
  const Shell shell;
  const std::string format = GENERATE("format_1", "format_2");
  std::filesystem::copy(fixture(format), shell / "old", std::filesystem::copy_options::recursive);
  shell.run("sed '$s/.$/1/; $s/$/1/' bags.csv >other.csv");
  const std::string flags = " --recipe plain --embed 4 --hidden 2 --epochs 3 --resume --out old/train";
  CHECK(shell.run("milgrad train other.csv" + flags) == 2);
  CHECK_THAT(shell.text("stderr"), Says("differs in its data"));
  CHECK(shell.run("milgrad train bags.csv --clip-norm 1" + flags) == 2);
  CHECK_THAT(shell.text("stderr"), Says("differs in its clip_norm"));
  if (format == "format_1") return;
  shell.write("kept.json", shell.text("old/train/run.json"));
  for (const char* other : {"other.csv", "bags.csv --lr 0.1"}) {  // the checkpoint knows it too
    shell.run("sed -e '/data_fingerprint/s/data/none/' -e '/\"lr\"/s/0.0005/" +
              std::string(other[0] == 'o' ? "0.0005" : "0.1") + "/' kept.json >old/train/run.json");
    CHECK(shell.run(std::string("milgrad train ") + other + flags) == 2);
    CHECK_THAT(shell.text("stderr"),
               Says("checkpoint.safetensors") && Says(other[0] == 'o' ? "its data" : "its lr"));
  }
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
  shell.write("a/heatmaps/old.png", "");
  shell.json(train + "1");
  CHECK(shell.run("test -e a/embeddings.csv -a -e a/heatmaps") == 0);
  shell.json(train + "2");
  CHECK(shell.run("test -e a/embeddings.csv -o -e a/heatmaps") == 1);
}

TEST_CASE("predict says that a model is from a run that did not finish") {
  const Shell shell;
  const Dataset data{toy_bags(10)};
  Recipe recipe = make_recipe(data, {{"epochs", "1"}, {"embed", "4"}, {"calibrate", "true"}});
  recipe.training.checkpoint = shell / "checkpoint";
  recipe.training.on_checkpoint = [] { throw std::runtime_error("killed"); };
  CHECK_THROWS_WITH(fit_recipe(data, recipe, {}, shell / "killed.safetensors"), "killed");
  shell.write("new.csv", "bag,a,b,c,d\nx,1,2,0,1\n");
  CHECK_THAT(shell.json("milgrad predict killed.safetensors new.csv")["warnings"].dump(),
             Says("did not finish"));
  recipe.training.on_checkpoint = nullptr;
  fit_recipe(data, recipe, {}, shell / "killed.safetensors");
  CHECK_THAT(shell.json("milgrad predict killed.safetensors new.csv")["warnings"].dump(),
             !Says("did not finish"));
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
