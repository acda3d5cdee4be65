// A run replaces and removes only the files that it wrote.
#include <milgrad/tests/apps/shell.hpp>

namespace {

const std::string quick_training = "milgrad train bags.csv --recipe plain --embed 4 --epochs 1 ";

}  // namespace

TEST_CASE("a user's files outlive --overwrite and --resume, also in a run of an older format") {
  const Shell shell;
  if (GENERATE(false, true))
    std::filesystem::copy(fixture("format_3/train"), shell / "a");
  else
    shell.json(quick_training + "--embeddings --out a");
  const std::vector<std::string> mine = {"a/heatmaps/notes/x.txt", "a/report-charts/edited.svg",
                                         "a/milgrad-parts.txt"};
  for (const std::string& name : mine) shell.write(name, "mine");
  shell.json(quick_training + "--out a --overwrite");
  CHECK_FALSE(std::filesystem::exists(shell / "a/embeddings.csv"));
  shell.json(quick_training + "--out a --resume --epochs 2");
  for (const std::string& name : mine) CHECK(shell.text(name) == "mine");
}

TEST_CASE("a file in the way that no run wrote is a refusal") {
  const Shell shell;
  const std::string name = GENERATE("a/run.json", "a/model.safetensors", "a/report-charts/roc.svg");
  shell.write(name, "mine");
  CHECK(shell.run(quick_training + "--out a " + GENERATE("", "--overwrite", "--resume")) == 2);
  CHECK_THAT(shell.text("stderr"), Says("in the way") || Says("damaged"));
  CHECK(shell.text(name) == "mine");
}

TEST_CASE("a list of files cannot lead out of its folder") {
  const Shell shell;
  shell.write("a/milgrad-files.txt", "../kept.txt\n" + shell.write("kept.txt", "mine").string() + "\n");
  shell.json(quick_training + "--out a --overwrite");
  CHECK(shell.text("kept.txt") == "mine");
}

TEST_CASE("results cannot go into the data") {
  const Shell shell;
  std::filesystem::copy(fixture("format_1/images"), shell / "images");
  for (const std::string out : {"images", "images/run", "./images/../images/"}) {
    CHECK(shell.run("milgrad train images --overwrite --out " + out) == 2);
    CHECK_THAT(shell.text("stderr"), Says("lies in what the run reads"));
  }
  CHECK_FALSE(std::filesystem::exists(shell / "images/run"));
}

TEST_CASE("an export into --out stays there") {
  const Shell shell;
  shell.json(quick_training + "--out a");
  shell.json("milgrad export a b/model.safetensors --out b --overwrite");
  CHECK(load_trained(shell / "b/model.safetensors").from_pytorch);
}

TEST_CASE("the names of columns and classes are part of a run") {
  const Shell shell;
  const std::string cv = "milgrad cv bags.csv --folds 2 --epochs 1 --embed 4 --out a ";
  shell.json(cv + "--shard 1/2");
  shell.run(GENERATE("sed -i.old '1s/f1,f2/f2,f1/' bags.csv", "sed -i.old s/tumor/tumour/ bags.csv"));
  CHECK(shell.run(cv) == 2);
  CHECK_THAT(shell.text("stderr"), Says("differs in its names"));
}

TEST_CASE("a damaged checkpoint is refused") {
  const Shell shell;
  shell.json(quick_training + "--out a");
  std::string bytes = shell.text("a/checkpoint.safetensors");
  bytes[bytes.size() - 9] ^= 1;
  shell.write("a/checkpoint.safetensors", bytes);
  CHECK(shell.run(quick_training + "--out a --resume --epochs 2") == 2);
  CHECK_THAT(shell.text("stderr"), Says("checksum"));
}

TEST_CASE("the demo's own program gives the command's model") {
  const Shell shell;
  const std::string flags = " mnist --epochs 1 --num-bags-train 4 --num-bags-test 2 --out ";
  shell.json("milgrad" + flags + "a");
  shell.json("milgrad-demo" + flags + "b");
  CHECK((shell.text("a/model.safetensors") == shell.text("b/model.safetensors")));
}
