#include <milgrad/tests/apps/shell.hpp>
#include <milgrad/tests/datasets/findings.hpp>

TEST_CASE("the patient's column is used in any spelling") {
  const Made cohort;
  for (const char* name :
       {"case_submitter_id", "participant_id", "pid", "bcr_patient_barcode", "Subject No."}) {
    cohort.sheet(
        {{"case_id", Made::slide}, {name, Made::patient}, {"slide_id", Made::slide}, {"label", Made::label}});
    const DataCheck check = cohort.usable();
    CHECK(
        (group_count(check) == 12 && check.data.specimen(23).patient == "P11" && findings_in(check).empty()));
  }
}

TEST_CASE("with a pattern, a sheet may list patients") {
  const Made cohort([](int bag) { return fmt::format("x_P{}_{}", bag / 2, bag % 2); });
  cohort.sheet({{"patient", Made::patient}, {"label", Made::label}});
  CHECK(cohort.usable({.group_pattern = "_(P[0-9]+)_"}).data.bags[3].label == 1);
  CHECK_THAT(cohort.check({.group_pattern = "("}).problems.at(0), Says("no regular expression"));
  CHECK_THAT(cohort.check({.group_pattern = "Q"}).problems.at(0), Says("matches no bag"));
}

TEST_CASE("grouping by site keeps together a patient who was scanned at two") {
  const Made cohort;
  cohort.sheet({{"case_id", Made::patient},
                {"slide_id", Made::slide},
                {"label", Made::label},
                {"Site", [](int bag) { return fmt::format("S{}", bag < 8 ? bag : 10 + bag / 4); }}});
  const DataCheck check = cohort.usable({.group_column = "site"});
  CHECK(group_count(check) == 8);
  CHECK((check.data.group_noun == "site" && check.data.specimen(1).patient == "P0"));
}

TEST_CASE("accents and letter case do not count in patients, labels and files") {
  const auto [one, other] =
      GENERATE(table<std::string, std::string>({{"Müller", "MÜLLER"}, {"Zo\u00eb", "Zoe\u0308"}}));
  const Made cohort(starting_with({one}, Made::slide));
  cohort.sheet({{"case_id", starting_with({one, other}, Made::patient)},
                {"slide_id", starting_with({other}, Made::slide)},
                {"label", cycling({one, other, "b", "b"})}});
  const DataCheck check = cohort.usable();
  CHECK((group_count(check) == 12 && check.data.classes.size() == 2));
}

TEST_CASE("words for a missing label are no classes, unless the user says so") {
  const Made cohort;
  for (const std::string word : {"[Not Available]", "not reported", "Unknown", "'--", "-", "N/A", "#REF!"}) {
    cohort.sheet(
        {{"slide_id", Made::slide}, {"label", starting_with({word, word, word, word}, Made::label)}});
    CHECK_THAT(cohort.check().problems.at(0), Says(word) && Says("4 bags in all"));
    const DataCheck check = cohort.usable({.skip_missing = true});
    CHECK((check.data.bags.size() == 20 && check.data.classes.size() == 2 && check.skipped.size() == 4));
    CHECK(cohort.usable({.keep_labels = {word}}).data.classes.size() == 3);
  }
}

TEST_CASE("what was found is the positive class") {
  const Made cohort;
  for (const std::vector<std::string>& classes :
       std::vector<std::vector<std::string>>{{"-", "+"},
                                             {"N0", "N+"},
                                             {"wildtype", "mutant"},
                                             {"IDH-wt", "IDH-mut"},
                                             {"low grade", "high grade"},
                                             {"unmethylated", "methylated"}}) {
    cohort.sheet({{"slide_id", Made::slide}, {"label", cycling(classes)}});
    CHECK(cohort.usable().data.classes == classes);
  }
}

TEST_CASE("measured values are no classes, and one patient's class is refused") {
  const Made cohort;
  cohort.sheet({{"slide_id", Made::slide}, {"label", [](int bag) { return fmt::format("{},25", bag / 2); }}});
  CHECK_THAT(cohort.check().problems.at(0), Says("task regression"));
  const Dataset data = cohort.usable({.task = "regression"}).data;
  CHECK(
      (data.classes.empty() && data.bags[5].target == Values{2.25} && data.bags[5].label == Bag::unlabelled));
  cohort.sheet({{"pid", Made::patient},
                {"slide_id", Made::slide},
                {"label", starting_with({"tumour", "tumour"}, Made::label)}});
  CHECK_THROWS_WITH(cohort.usable(),
                    Says("stray-label") && Says("'P0'") && Says("'tumour'") && Says("'s00', 's01'"));
}

TEST_CASE("a survival time and its event are checked, and are never features") {
  const Scratch folder;
  const ReadOptions options{.task = "survival", .time_column = "os", .event_column = "status"};
  const auto read = [&](const std::string& row, const ReadOptions& with) {
    return read_dataset(folder.write("t.csv", "bag;os;f;status\na;1,5;7;1:DECEASED\n" + row), with);
  };
  const Dataset data = read("b;0;8;Alive", options);
  CHECK((data.bags[0].target == Values{1.5, 1} && data.bags[1].target == Values{0, 0}));
  CHECK(data.feature_names == std::vector<std::string>{"f"});
  CHECK_THROWS_WITH(read("b;-2;8;0", options), Says("line 3") && Says("negative"));
  CHECK_THROWS_WITH(read("b;2;8;2", options), Says("the event is '2'"));
  CHECK_THROWS_WITH(read("b;2;8;", options), Says("missing time or event"));
  CHECK_THROWS_WITH(read("a;3;8;1", options), Says("conflicting times"));
  CHECK(read("", {.feature_names = {"f"}, .labels_required = false, .task = "survival"})
            .bags[0]
            .target.empty());
}

TEST_CASE("part of a cohort") {
  const Made cohort;
  for (const char* name : {"bags/s00.npy", "bags/s01.npy"}) std::filesystem::remove(cohort / name);
  cohort.write("bags/s23.npy", "damaged, but not wanted");
  cohort.sheet({{"slide_id", Made::slide}, {"label", Made::label}, {"site", cycling({"A", "B"}, 12)}},
               "labels.csv", 22);
  CHECK(cohort.check().problems.size() == 5);
  const DataCheck check = cohort.usable({.skip_missing = true});
  CHECK(check.data.bags.size() == 20);
  CHECK_THAT(as_lines(check.skipped), Says("'s01' has no file") && Says("'s22' has a missing label"));
  CHECK(cohort.usable({.skip_missing = true, .where = {"Site=a"}}).data.bags.size() == 10);
  CHECK(cohort.usable({.where = {"site=B", "label=tumor,normal"}}).data.bags.size() == 10);
  CHECK_THAT(cohort.check({.where = {"site=A,C"}}).problems.back(), Says("no row has 'C'"));
}

TEST_CASE("a table's rows are picked, and its asked columns are no features") {
  const Dataset data =
      read_dataset(Scratch().write("t.csv", "bag,label,site,k,f\na,0,A,1,5\nb,1,B,2,x\nc,1,A,2,7\n"),
                   {.where = {"site=A"}, .bag_columns = {"K"}});
  CHECK(data.feature_names == std::vector<std::string>{"f"});
  CHECK(column_of(data, "k") == std::vector<std::string>{"1", "2"});
}

TEST_CASE("a patients' sheet and a slides' sheet are joined in either order") {
  const Made cohort;
  const auto clinical =
      cohort.sheet({{"PATIENT", Made::patient}, {"therapy", cycling({"a", "b"})}, {"MSI", Made::label}},
                   "clinical.csv", 26);
  const auto slides = cohort.sheet(
      {{"FILENAME", [](int bag) { return Made::slide(bag) + ".h5"; }}, {"case_id", Made::patient}},
      "bags/slides.csv");
  const std::string expected =
      bags_in(cohort.usable({.labels = clinical, .label_column = "MSI", .more_labels = {slides}}));
  CHECK(bags_in(cohort.usable({.labels = slides, .label_column = "MSI", .more_labels = {clinical}})) ==
        expected);
  CHECK_THAT(
      cohort.check({.labels = slides, .label_column = "therapy", .more_labels = {clinical}}).problems.at(0),
      Says("conflicting labels"));
  CHECK_THAT(cohort.check({.more_labels = {clinical}}).problems.at(0), Says("share no column"));
  cohort.sheet({{"case_id", Made::patient}, {"slide_id", Made::slide}, {"label", Made::label}});
  CHECK(bags_in(cohort.usable()) == expected);
}

TEST_CASE("ids may be paths, and a sheet among the bags is no bag") {
  const Made cohort;
  const std::string expected = bags_in(cohort.usable());
  for (const char* name : {"bags/labels.csv", "bags/meta.csv"})
    cohort.sheet({{"scan", Made::slide}, {"age", cycling({"50"})}}, name);
  for (const char* form : {"datasets/lung/{}.csv", R"(D:\slides\{}.ome.tiff)"}) {
    cohort.sheet({{"0", [&](int bag) { return fmt::format(fmt::runtime(form), Made::slide(bag)); }},
                  {"label", Made::label}});
    CHECK(bags_in(cohort.usable()) == expected);
  }
}

TEST_CASE("a sheet as R or a spreadsheet saves it") {
  const Made cohort;
  const std::string expected = bags_in(cohort.usable());
  // A row has the slide, the label, a comment that is mostly empty, and a number with gaps.
  for (const auto& [header, row] : std::vector<std::pair<std::string, std::string>>{
           {"slide_id;label;size;comment", "{0};{1};0,5;{2}"},
           {"slide_id\tlabel\tfinding\tcomment", "{0}\t{1}\tAdenocarcinoma, NOS\t{2}"},
           {"\"slide_id\"\t\"label\"", "\"{3}\"\t\"{0}\"\t\"{1}\""},
           {"slide_id,label,comment", "row{3},{0},{1},{2}"}}) {
    std::string text = header + "\r\n";
    for (int i = 0; i < 24; ++i)
      text += fmt::format(fmt::runtime(row), Made::slide(i), Made::label(i), i % 4 == 3 ? "rescan" : "",
                          2 * i + 3) +
              "\r\n";
    cohort.write("labels.csv", text);
    CHECK(bags_in(cohort.usable()) == expected);
  }
  CHECK_THAT(cohort.check({.labels = cohort.write("labels.json", "{}")}).problems.at(0),
             Says("a row for each bag"));
}

TEST_CASE("58.0 finds 58 in another file, but within a file they are two") {
  const auto number = [](const std::string& form, int first = 50, int step = 1) {
    return [=](int row) { return fmt::format(fmt::runtime(form), first + step * row); };
  };
  const Made cohort(number("{}"));
  const std::string expected = bags_in(cohort.usable());
  cohort.sheet({{"slide_id", number("{}.0")}, {"label", Made::label}});
  CHECK(bags_in(cohort.usable()) == expected);
  cohort.sheet({{"slide_id", starting_with({"50", "50.0"}, number("{}"))}, {"label", Made::label}});
  CHECK_THAT(as_lines(cohort.check().problems), Says("'50.0' has no file"));

  const auto half = [&](int k, const std::string& form) {
    return cohort.sheet(
        {{"case_id", number(form)}, {"slide_id", number("{}", 50 + k, 2)}, {"label", cycling({"a", "b"})}},
        fmt::format("{}.csv", k), 12);
  };
  CHECK(group_count(cohort.usable({.labels = half(0, "{}"), .more_labels = {half(1, "{}.0")}})) == 12);
  CHECK_THROWS_WITH(cohort.usable({.labels = half(0, "0{}"), .more_labels = {half(1, "{}")}}),
                    Says("'050' and '50'") && Says("similar-ids"));
  const auto slides =
      cohort.sheet({{"slide_id", number("{}")}, {"case_id", number("{}.0", 1)}}, "slides.csv");
  const auto patients = cohort.sheet({{"case_id", number("{}", 1)}, {"label", Made::label}}, "patients.csv");
  CHECK(bags_in(cohort.usable({.labels = slides, .more_labels = {patients}})) == expected);
}

TEST_CASE("an option that this data never reads is refused") {
  const Made cohort;
  CHECK_THROWS_WITH(cohort.usable({.ignore_columns = {"nothing"}}),
                    Says("'nothing': no file has such a column"));
  CHECK_THROWS_WITH(cohort.usable({.keep_labels = {"unknown"}}), Says("no bag is of that class"));
  CHECK_THROWS_WITH(cohort.usable({.mpp = 0.5}), Says("ReadOptions::mpp changes nothing"));
  CHECK_THROWS_WITH(read_dataset(cohort / "bags", {.group_column = "site", .labels_required = false}),
                    Says("ReadOptions::group_column needs a table or a sheet"));
}

TEST_CASE("beside a table, a sheet's columns are found, and what was ignored stays so") {
  const Scratch folder;
  const auto table = folder.write("t.csv", "bag,label,f\na,x,1\nb,y,2\n");
  const auto sheet = folder.write("s.csv", "bag,response,sex (1=male),a=b,note\na,1,1,5,u\nb,0,1,6,v\n");
  const Dataset trained = read_dataset(table, {.labels = sheet,
                                               .label_column = "response",
                                               .ignore_columns = {"label", "note"},
                                               .where = {"sex (1=male)=1"},
                                               .bag_columns = {"a=b"}});
  CHECK(column_of(trained, "a=b") == std::vector<std::string>{"5", "6"});
  const ReadOptions model{.labels = sheet,
                          .classes = trained.classes,
                          .feature_names = trained.feature_names,
                          .labels_required = false,
                          .trained = trained.schema};
  CHECK(labels_of(read_dataset(table, model).bags) == std::vector{1, 0});
}

#ifdef MILGRAD_WITH_XLSX
TEST_CASE("a workbook gives what its CSV gives") {
  const Made cohort;
  cohort.sheet({{"case_id", [](int bag) { return std::to_string(bag / 2); }},
                {"slide_id", Made::slide},
                {"label", cycling({"FALSE", "TRUE"}, 2)}});
  CHECK(bags_in(cohort.usable({.labels = fixture("files/labels.xlsx")})) == bags_in(cohort.usable()));
  CHECK_THAT(cohort.check({.labels = cohort.write("x.xlsx", "bag,label")}).problems.at(0),
             Says("not an .xlsx"));
}

TEST_CASE("a workbook is read as its standard says, and the causes of its empty cells are named") {
  const auto odd = fixture("files/odd.xlsx");
  const DataCheck check = check_data(odd, {.ignore_columns = {"day", "twice"}});
  check.require_usable();
  const Specimens bags = check.data.specimens();
  CHECK((bags.at(0).id == "2024010112000000" && bags.at(1).id == "2024010112000001"));
  CHECK((bags[0].patient == "P_x0031_" && group_count(check) == 1 && check.data.classes[1] == "é"));
  CHECK((bags[0].instances().item() == 1.5 && bags[1].instances().item() == 0.25));
  CHECK(column_of(check.data, "day") == std::vector<std::string>{"2024-05-12", "2024-05-12 18:00:00"});
  CHECK_THROWS_WITH(
      read_dataset(odd, {.label_column = "day", .ignore_columns = {"twice"}, .task = "regression"}),
      Says("'2024-05-12' in column 5 'day' is not a finite number"));
  CHECK_THROWS_WITH(read_dataset(odd, {.ignore_columns = {"day"}}), Says("merged cells") && Says("'G2:G3'") &&
                                                                        Says("formulas without values") &&
                                                                        Says("'F3'"));
}
#endif

TEST_CASE("the command names flags, lists every column, and fails only for problems") {
  const Shell shell;
  shell.write("wide.csv", "bag,a,b,c,d,e,f,g,h,i,grade\nx,1,2,3,4,5,6,7,8,9,0\ny,1,2,3,4,5,6,7,8,9,1\n");
  CHECK(shell.run("milgrad check wide.csv") == 2);
  CHECK_THAT(shell.text("stdout"), Says("give --label-column") && Says("'grade'") && !Says("ReadOptions"));
  CHECK(shell.run("milgrad check wide.csv --label-column grade") == 0);
  CHECK_THAT(shell.text("stdout"), Says("bag 'y' is a duplicate") && !Says("problem:") && !Says("patient"));
}

TEST_CASE("a message names the option as its reader gives it, and leaves the user's own words alone") {
  const Shell shell;
  const auto table = shell.write("Imaging::a_b.csv", "bag,ReadOptions::c_d,folds_from_column\nx,1,2\n");
  CHECK(shell.run("milgrad check Imaging::a_b.csv") == 2);
  const auto own_words = [](const std::string& message) {
    CHECK_THAT(message, Says("Imaging::a_b.csv: ") && Says("'ReadOptions::c_d', 'folds_from_column'"));
    return message;
  };
  CHECK_THAT(own_words(shell.text("stderr")), Says("give --label-column"));
  CHECK_THAT(own_words(check_data(table).problems.at(0)), Says("give ReadOptions::label_column"));
}
