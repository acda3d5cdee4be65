#include <milgrad/tests/apps/shell.hpp>
#include <milgrad/tests/datasets/cohort.hpp>

namespace {

/// Bags 0, 1, ... with these cells in column "Split".
Dataset bags_split_as(const std::vector<std::string>& cells) {
  Dataset data{toy_bags(int(cells.size()))};
  for (std::size_t i = 0; i < cells.size(); ++i) data.details[data.bags[i].id].columns["Split"] = cells[i];
  return data;
}

/// A letter for each bag, a space after each fold, and a bar after each repeat.
std::string as_letters(const std::vector<std::vector<Fold>>& repeats) {
  std::string text;
  for (const std::vector<Fold>& folds : repeats) {
    for (const Fold& fold : folds) {
      for (const Role role : fold.roles) text += std::string_view(".vT-")[std::size_t(role)];
      text += ' ';
    }
    text += '|';
  }
  return text;
}

}  // namespace

TEST_CASE("a column gives one split, or a fold for each number") {
  CHECK(as_letters({folds_from_column(bags_split_as({"Train", "training", "VALID", "test set"}), "split")}) ==
        "..vT |");
  CHECK(as_letters({folds_from_column(bags_split_as({"10", "2", "2.0", "10"}), "split")}) == ".TT. T..T |");
  CHECK(as_letters({leave_out(bags_split_as({"Oslo", "Bern", "OSLO"}), "split")}) == ".T. T.T |");
  CHECK_THROWS_WITH(folds_from_column(bags_split_as({"train", "tset"}), "split"), Says("bag '1' has 'tset'"));
  CHECK_THROWS_WITH(folds_from_column(bags_split_as({"1", "", "2"}), "split"),
                    Says("no value for 1 bag: '1'"));
  CHECK_THROWS_WITH(column_of(bags_split_as({"a"}), "site"), Says("no column 'site'") && Says("'Split'"));
}

TEST_CASE("a split that parts a patient or a duplicate is refused with the names") {
  Dataset data{toy_bags(3)};
  const Fold fold{"f", {Role::train, Role::test, Role::unused}};
  data.details["0"].patient = data.details["2"].patient = "P";
  CHECK_NOTHROW(require_separate(data, fold));
  data.bags[0].group = data.bags[1].group = "bag 0";
  CHECK_THROWS_WITH(require_separate(data, fold), Says("'0' (train) and '1' (test) are duplicates"));
  data.details["1"].patient = "P";
  CHECK_THROWS_WITH(require_separate(data, fold), Says("patient 'P' has '0' (train) and '1' (test)"));
}

TEST_CASE("written splits are read again, whatever the ids") {
  const Scratch folder;
  Bags bags;
  for (const char* id : {"=1+1", "'=1+1", " a", "a", "a ", "x,\"y\"\n;", "007", "7", "NA", "train"})
    bags.emplace_back(id, Tensor::ones({1, 1}), 0);
  std::vector<std::vector<Fold>> repeats(3);
  for (int k = 0; k < 5; ++k) {
    Fold& fold = repeats[0].emplace_back(Fold{std::to_string(5 - k), std::vector(10, Role::train)});
    fold.roles[k] = fold.roles[k + 5] = Role::test;
  }
  write_splits(folder / "splits.csv", bags, {repeats[0]});
  const std::string text = contents_of(folder / "splits.csv");
  CHECK(std::count(text.begin(), text.end(), '\n') == 12);
  CHECK_THAT(text, !Says("\n="));
  repeats[1] = {repeats[0][0], repeats[0][1]};
  repeats[1][0].roles[2] = repeats[1][1].roles[2] = repeats[1][1].roles[3] = Role::unused;
  repeats[1][0].roles[4] = Role::validation;
  repeats[2] = {{"-all", std::vector(10, Role::train)}};
  write_splits(folder / "splits.csv", bags, repeats);
  CHECK(read_splits(folder.path(), {bags}) == repeats);
}

TEST_CASE("CLAM's splits, in both forms and as a folder") {
  const Scratch folder;
  const Bags bags = toy_bags(5);
  CHECK(as_letters(read_splits(folder.write("splits_0.csv", ",train,val,test\n0,0,1.0,2.0\n1,3,,\n"),
                               {bags})) == ".vT.- |");
  CHECK(as_letters(read_splits(
            folder.write("splits_0_bool.csv", ",train,val,test\n0,True,False,False\n2,False,False,True\n"),
            {bags})) == ".-T-- |");
  CHECK(as_letters(read_splits(folder.write("s.csv", "Title\ntrain,test,\n3,2,0\n4,,1\n"), {bags})) ==
        "--T.. |");
  folder.write("splits_0_descriptor.csv", ",train,val,test\nnormal,50,9,9\n");
  folder.write("splits_1.csv", "train;test\n2;4\n");
  CHECK(as_letters(read_splits(folder.path(), {bags})) == ".vT.- --.-T |");
  folder.write("splits_1.csv", "train;test\n4;2\n");
  CHECK(as_letters(read_splits(folder.path(), {bags})) == ".vT.- |--T-. |");
  CHECK_THROWS_WITH(read_splits(folder.write("s.csv", "train,test\n1,9\n"), {bags}),
                    Says("line 2: bag '9' is not in the data"));
  CHECK_THROWS_WITH(read_splits(folder.write("s.csv", "train,test\n2,2\n"), {bags}),
                    Says("both train and test"));
}

TEST_CASE("a split with a row for each bag, or with patients as decimals") {
  const Scratch folder;
  Dataset data{toy_bags(3)};
  const auto read = [&](const std::string& text) {
    return as_letters(read_splits(folder.write("s.csv", text), data));
  };
  CHECK(read("bag_name,split\n0,train\n2,test\n") == ".-T |");
  CHECK(read("slide_id,label,fold_0,fold_1\n0,a,train,test\n1,b,test,train\n2,a,val,\n") == ".Tv T.- |");
  CHECK(read("slide_id,fold\n0,10\n1,2.0\n2,2\n") == ".TT T.. |");
  CHECK_THROWS_WITH(read("slide_id,is_test\n0,0\n1,1\n"), Says("folds_from_column"));
  data.details["0"].patient = data.details["1"].patient = "58";
  CHECK(read("train,test\n2,58.0\n") == "TT. |");
  CHECK_THROWS_WITH(read_splits(folder.write("s.npz", "PK"), data), Says("CSV sheet") && !Says("numpy"));
}

TEST_CASE("a patient's bags become one, and splits may still name the slides") {
  const MadeUpCohort cohort;
  const auto stain = [](int bag) { return std::to_string(bag % 2); };
  cohort.sheet({{"pid", MadeUpCohort::patient},
                {"slide_id", MadeUpCohort::slide},
                {"label", MadeUpCohort::label},
                {"stain", stain}});
  const Dataset data = cohort.usable({.level = "patient"}).data;
  const Specimens bags = data.specimens();
  REQUIRE(bags.size() == 12);
  CHECK((bags[1].id == "P1" && bags[1].label == 1));
  CHECK(bags[1].parts == std::vector<std::pair<std::string, Index>>{{"s02", 7}, {"s03", 5}});
  CHECK(distance(bags[1].read(5, 9),
                 slice(concat({MadeUpCohort::features(2), MadeUpCohort::features(3)}), 0, 5, 9)) == 0);
  CHECK_THROWS_WITH(column_of(data, "stain"), Says("differ in"));
  CHECK(as_letters(read_splits(cohort.write("s.csv", "train,test\ns00,P1\ns01,\n"), data)) ==
        ".T---------- |");
  CHECK_THROWS_WITH(read_splits(cohort.write("s.csv", "train,test\ns00,s01\n"), data),
                    Says("patient 'P0' in both"));
  CHECK_THAT(cohort.check({.label_column = "stain", .level = "patient"}).problems.at(0),
             Says("patient 'P0' has conflicting labels"));
}

TEST_CASE("folds balance the events, or the quarters of a value") {
  const bool survival = GENERATE(true, false);
  Bags bags = toy_bags(40, 1);
  for (int i = 0; i < 40; ++i)
    bags[i].target = survival ? Values{double(i), double(i < 10)} : Values{std::exp(i)};
  const std::vector<int> folds = stratified_folds(bags, 5, 1);
  for (int fold = 0; fold < 5; ++fold) CHECK(std::count(folds.begin(), folds.begin() + 10, fold) == 2);
  const Bags held_out = hold_out(bags, 0.2, 1).held_out;
  CHECK(std::count_if(held_out.begin(), held_out.end(),
                      [](const Bag& bag) { return std::stoi(bag.id) < 10; }) == 2);
}

TEST_CASE("a column of 0 and 1 is two folds only if its name says so") {
  Dataset data{toy_bags(3)};
  for (const char* name : {"fold", "fold_0", "is_test", "split"}) {
    for (int i = 0; i < 3; ++i) data.details[data.bags[i].id].columns[name] = i == 0 ? "1" : "0";
    if (name != std::string("fold"))
      CHECK_THROWS_WITH(folds_from_column(data, name), Says("may mark one part"));
  }
  CHECK(as_letters({folds_from_column(data, "fold")}) == ".TT T.. |");
}

TEST_CASE("folds of train and val alone are tested on val") {
  const Scratch folder;
  folder.write("splits_0.csv", "train,val\n0,1\n2,\n");
  folder.write("splits_1.csv", "train,val\n1,2\n0,\n");
  auto splits = read_splits(folder.path(), {toy_bags(3)});
  test_on_validation(splits.at(0));
  CHECK(as_letters(splits) == ".T. ..T |");
  std::vector<Fold> whole = {{"f", {Role::train, Role::validation, Role::test}}};
  test_on_validation(whole);
  CHECK(as_letters({whole}) == ".vT |");
  folder.write("splits_1.csv", "train,val\n0,1\n");
  CHECK(as_letters(read_splits(folder.path(), {toy_bags(3)})) == ".v. |.v- |");
}

TEST_CASE("check validates a split as cv does, and skipped bags leave it") {
  const Shell shell;
  shell.write("t.csv", "pid,bag,label,f\np,a,0,1\np,b,0,2\nq,c,1,3\nr,d,0,4\ns,e,1,5\nt,x,,6\n");
  const auto check = [&](const std::string& split) {
    shell.write("s.csv", split);
    return shell.run("milgrad check t.csv --skip-missing --splits s.csv");
  };
  CHECK(check("train,test\na,b\nc,e\n") == 2);
  CHECK_THAT(shell.text("stdout"), Says("split 's' separates") && Says("'a' (train) and 'b' (test)"));
  CHECK(check("train,val\na,d\nb,e\nc,x\n") == 0);
  CHECK_THAT(shell.text("stdout"), Says("left out of the split"));
  CHECK(shell.run("milgrad check t.csv --skip-missing --splits absent.csv") == 2);
  shell.json("milgrad cv t.csv --skip-missing --splits s.csv --epochs 1 --out run");
  CHECK(shell.text("run/splits.csv").ends_with("d,1,s,test\ne,1,s,test\n"));
}
