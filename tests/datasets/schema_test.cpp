// What the columns and folders of published cohorts are taken to mean.
#include <milgrad/tests/apps/shell.hpp>
#include <milgrad/tests/datasets/findings.hpp>

namespace {

std::string bag_number(int bag) { return std::to_string(bag); }

/// The time's and the event's role in a sheet with these columns, or else the problem.
std::string endpoint_among(const std::vector<std::string>& names, ReadOptions options) {
  const Made cohort;
  Made::Sheet sheet = {{"slide_id", Made::slide}};
  for (const std::string& name : names) sheet.emplace_back(name, cycling({"1", "0"}));
  cohort.sheet(sheet);
  options.task = "survival";
  const DataCheck check = cohort.check(options);
  return check.problems.empty() ? roles_in(check).substr(13) + findings_in(check) : check.problems[0];
}

}  // namespace

TEST_CASE("check shows the schema") {
  const Shell shell;
  shell.write("t.csv", "pid,slide,class,f\np,a,0,1\nq,b,1,2\n");
  CHECK(shell.json("milgrad check t.csv")["schema"][2] ==
        nlohmann::json{{"role", "patient"}, {"column", "pid"}, {"file", "t.csv"}});
  CHECK(shell.run("milgrad check t.csv") == 0);
  CHECK_THAT(shell.text("stdout"), Says("label:    'class' in t.csv"));
}

TEST_CASE("a time goes only with the event of its own endpoint") {
  const std::vector<std::string> both = {"OS_MONTHS", "OS_STATUS", "PFS_MONTHS", "PFS_STATUS"};
  CHECK(endpoint_among(both, {}) == "time=OS_MONTHS event=OS_STATUS ");
  CHECK(endpoint_among(both, {.time_column = "pfs_months"}) == "time=PFS_MONTHS event=PFS_STATUS ");
  CHECK(endpoint_among(both, {.event_column = "pfs_status"}) == "time=PFS_MONTHS event=PFS_STATUS ");
  CHECK(endpoint_among({"OS", "OS.time", "PFI", "PFI.time"}, {.time_column = "PFI.time"}) ==
        "time=PFI.time event=PFI ");
  CHECK(endpoint_among({"time", "os_status"}, {}) == "time=time event=os_status ");
  CHECK(endpoint_among({"dfs_days", "event"}, {.time_column = "dfs_days"}) == "time=dfs_days event=event ");
  CHECK(endpoint_among({"survival_months", "survival_months_dss", "censorship_dss"},
                       {.censored_column = "censorship_dss"}) ==
        "time=survival_months_dss censored=censorship_dss ");
  for (const std::vector<std::string>& names : std::vector<std::vector<std::string>>{
           {"pfs_months", "os_status"}, {"pfs_months", "os_months", "event"}, {"pfs_months", "pfs_censored"}})
    CHECK_THAT(endpoint_among(names, {.time_column = "pfs_months"}),
               Says("same endpoint") && Says("ReadOptions::censored_column"));
  CHECK_THAT(endpoint_among({"pfs_months"}, {.labels_required = false, .time_column = "pfs_months"}),
             Says("same endpoint"));
  CHECK_THAT(endpoint_among(both, {.time_column = "pfs_months", .event_column = "os_status"}),
             Says("different endpoints"));
}

TEST_CASE("in a censored column, 1 is no event") {
  const Made cohort;
  cohort.sheet({{"slide_id", Made::slide},
                {"time", bag_number},
                {"censorship", cycling({"1", "0.0", "Yes"})},
                {"status", cycling({"1:DECEASED"})}});
  const Bags bags = cohort.usable({.task = "survival", .censored_column = "censorship"}).data.bags;
  CHECK((bags[0].target == Values{0, 0} && bags[1].target == Values{1, 1} && bags[2].target == Values{2, 0}));
  CHECK_THROWS_WITH(cohort.usable({.task = "survival", .event_column = "censorship"}),
                    Says("ReadOptions::censored_column") && Says("reversed-event"));
  CHECK(cohort.usable({.task = "survival", .event_column = "censorship", .allow = {"reversed-event"}})
            .data.bags[0]
            .target == Values{0, 1});
  CHECK_THAT(cohort.check({.task = "survival", .censored_column = "status"}).problems.at(0),
             Says("ReadOptions::event_column"));
}

TEST_CASE("classes are merged") {
  const Made cohort;
  cohort.sheet({{"slide_id", Made::slide}, {"label", cycling({"normal", "Micro", "macro", "unknown"})}});
  const Dataset data = cohort.usable({.merged_classes = {"tumor=micro, macro", "normal=unknown"}}).data;
  CHECK(data.classes == std::vector<std::string>{"normal", "tumor"});
  CHECK(labels_of({data.bags.begin(), data.bags.begin() + 4}) == std::vector{0, 1, 1, 0});
  CHECK_THAT(cohort.check({.merged_classes = {"tumor=mikro"}}).problems.at(0), Says("no row has 'mikro'"));
  CHECK_THAT(cohort.check({.merged_classes = {"a=micro", "b=micro"}}).problems.at(0), Says("twice"));
  cohort.sheet({{"slide_id", Made::slide}, {"label", cycling({"0", "1", "2"})}});
  CHECK(cohort.usable({.merged_classes = {"1=1,0"}}).data.bags[0].label == 0);
  CHECK(cohort.usable({.merged_classes = {"1=1,0"}}).data.classes == std::vector<std::string>{"1", "2"});
}

TEST_CASE("new data is read with the model's schema, or else it is said") {
  const Made cohort;
  cohort.sheet({{"slide_id", Made::slide},
                {"block", Made::patient},
                {"label", Made::label},
                {"grade", cycling({"1", "2", "3"}, 2)}});
  const Dataset trained = cohort
                              .usable({.label_column = "grade",
                                       .group_column = "block",
                                       .level = "patient",
                                       .merged_classes = {"high=2,3"}})
                              .data;
  ReadOptions options{
      .classes = trained.classes, .labels_required = false, .level = "", .trained = trained.schema};
  const DataCheck again = cohort.usable(options);
  CHECK((labels_of(again.data.bags) == labels_of(trained.bags) && findings_in(again).empty()));
  cohort.sheet({{"slide_id", Made::slide}, {"label", cycling({"1", "3"})}});
  CHECK_THAT(
      findings_in(cohort.usable(options)),
      Says("trained on label 'grade', but is scored on label 'label'") && Says("here each bag is scored"));
  cohort.sheet({{"slide_id", Made::slide}, {"label", cycling({"0", "1"})}});
  options = {.classes = {"0", "1"}, .labels_required = false, .trained = {{{"label", "response"}}}};
  CHECK_THROWS_WITH(cohort.usable(options), Says("other-outcome") && Says("ReadOptions::label_column"));
  options.label_column = "label";
  CHECK(cohort.usable(options).data.bags[1].label == 1);
}

TEST_CASE("predict takes the endpoint and the level from the model's file") {
  const Shell shell;
  std::string table = "pid,bag,os_months,os_status,pfs_months,pfs_censored,f\n";
  for (int i = 0; i < 24; ++i)
    table += fmt::format("P{0},s{1},99,1,{0},{2},{3}.5\n", i / 2, i, int(i / 2 % 3 == 0), i % 7);
  shell.write("t.csv", table);
  const std::string command = GENERATE("train", "cv --folds 2");
  shell.json("milgrad " + command +
             " t.csv --task survival --time-column pfs_months --censored-column pfs_censored --level patient"
             " --ignore-column os_months,os_status --epochs 1 --out run");
  CHECK(shell.json("milgrad predict run t.csv --out same")["bags"] == 12);
  CHECK_THAT(shell.text("same/predictions.csv"), Says("\nP3,3,0,") && Says("\nP4,4,1,"));
  CHECK_THAT(shell.text("stderr"), !Says("is scored"));
  shell.json("milgrad predict run t.csv --time-column os_months --level bag --out other");
  CHECK_THAT(shell.text("stderr"), Says("is scored on event 'os_status' and time 'os_months'") &&
                                       Says("trained with --level patient"));
}

TEST_CASE("of two columns that name different bags, neither is guessed") {
  const Made cohort;
  const auto test = [](int row) { return row < 8 ? Made::slide(16 + row) : ""; };
  cohort.sheet({{"train", Made::slide},
                {"train_label", Made::label},
                {"test", test},
                {"test_label", cycling({"a", "b"})}},
               "labels.csv", 16);
  CHECK_THAT(cohort.check({.label_column = "test_label", .skip_missing = true}).problems.at(0),
             Says("choose one with ReadOptions::bag_column"));
  CHECK(cohort.usable({.bag_column = "test", .label_column = "test_label", .skip_missing = true})
            .data.bags.size() == 8);
}

TEST_CASE("a repeated row counts once, and a list of classes is refused") {
  const Made cohort;
  const std::string expected = bags_in(cohort.usable());
  cohort.write("labels.csv", contents_of(cohort / "labels.csv") + "s00,normal\n");
  CHECK(bags_in(cohort.usable()) == expected);
  cohort.sheet({{"slide_id", Made::slide}, {"label", cycling({"0", "1", "0,1", "1,0"})}});
  CHECK_THROWS_WITH(cohort.usable(), Says("'0,1'") && Says("list of classes"));
  CHECK(cohort.usable({.keep_labels = {"0.1", "1"}}).data.classes.size() == 3);
}

TEST_CASE("folders of bags are the classes, unless they are the parts of a split or there is a sheet") {
  const Made flat, nested([](int bag) { return Made::label(bag) + "/" + Made::slide(bag); });
  const Dataset data = read_dataset(nested / "bags");
  CHECK((data.classes == std::vector<std::string>{"normal", "tumor"} && data.bags.size() == 24));
  CHECK((data.bags[12].id == "s02" && data.bags[11].label == 0 && data.bags[12].label == 1));
  flat.sheet({{"slide_id", Made::slide}, {"label", cycling({"a", "b"})}});
  CHECK(nested.usable({.labels = flat / "labels.csv"}).data.classes == std::vector<std::string>{"a", "b"});
  const Made parts([](int bag) { return (bag < 16 ? "train/" : "test/") + Made::slide(bag); });
  CHECK_THROWS_WITH(read_dataset(parts / "bags"), Says("the bags have no labels"));
}

TEST_CASE("an array with one axis is one instance") {
  const Made cohort;
  for (int bag = 0; bag < 24; ++bag) cohort.save(Made::slide(bag), Tensor::full({16}, bag));
  const Bag bag = cohort.usable().data.bags.at(3);
  CHECK((bag.shape == Shape{1, 16} && bag.instances().at({0, 15}) == 3));
}

TEST_CASE("only a name whose last word is id is an id") {
  const auto table = "bag,label,LIPID,tileID,ROI_ID,uric_acid\na,0,1,2,3,4\nb,1,5,6,7,8\n";
  CHECK(read_dataset(Scratch().write("t.csv", table)).feature_names ==
        std::vector<std::string>{"LIPID", "uric_acid"});
}

TEST_CASE("the dead's and the living's times may be in two columns") {
  const Made cohort;
  const auto days = [](int first, bool of_dead) {
    return [=](int bag) { return (bag % 3 == 0) == of_dead ? std::to_string(first + bag) : "'--"; };
  };
  cohort.sheet({{"slide_id", Made::slide},
                {"vital_status", cycling({"Dead", "Alive", "Alive"})},
                {"days_to_death", days(100, true)},
                {"days_to_last_follow_up", days(200, false)}});
  for (const char* time : {"", "days_to_death", "days_to_last_follow_up"}) {
    const Bags bags = cohort.usable({.task = "survival", .time_column = time}).data.bags;
    CHECK((bags.at(3).target == Values{103, 1} && bags.at(4).target == Values{204, 0}));
  }
  cohort.sheet(
      {{"slide_id", Made::slide}, {"event", cycling({"Dead", "Alive", "Alive"})}, {"time", days(100, true)}});
  CHECK_THROWS_WITH(cohort.usable({.skip_missing = true, .task = "survival"}),
                    Says("'Alive'") && Says("skipped-outcome"));
}
