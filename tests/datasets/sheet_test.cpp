#include <milgrad/tests/apps/shell.hpp>
#include <milgrad/tests/datasets/cohort.hpp>

TEST_CASE("a clean cohort gets no warning, whatever else its sheet has") {
  const Made cohort;
  cohort.sheet({{"slide_id", Made::slide},
                {"label", Made::label},
                {"sex", cycling({"f", "m"}, 12)},
                {"age", [](int bag) { return std::to_string(40 + 7 * bag % 13); }},
                {"grade", cycling({"0", "2", "0", "3"}, 2)}});
  CHECK(as_lines(cohort.usable().warnings).empty());
  CHECK(
      as_lines(Made([](int bag) { return fmt::format("{}_{:03}", Made::label(bag), bag); }).usable().warnings)
          .empty());
}

TEST_CASE("the patient's column is used in any spelling") {
  const Made cohort;
  for (const char* name :
       {"case_submitter_id", "participant_id", "pid", "bcr_patient_barcode", "Subject No."}) {
    cohort.sheet(
        {{"case_id", Made::slide}, {name, Made::patient}, {"slide_id", Made::slide}, {"label", Made::label}});
    const DataCheck check = cohort.usable();
    CHECK((group_count(check) == 12 && check.data.specimen(23).patient == "P11" && check.warnings.empty()));
  }
}

TEST_CASE("a patient's column that ties nothing leaves the fingerprint of stored runs") {
  const Made cohort;
  const std::uint64_t plain = cohort.usable().fingerprint;
  cohort.sheet({{"participant_id", [](int bag) { return std::to_string(bag); }},
                {"slide_id", Made::slide},
                {"label", Made::label}});
  CHECK(cohort.usable().fingerprint == plain);
}

TEST_CASE("a column that ties bags with one label, or splits them, is named unless it is used") {
  const Made cohort;
  cohort.sheet({{"slide_id", Made::slide},
                {"label", Made::label},
                {"block", Made::patient},
                {"Set", cycling({"train", "test"}, 16)}});
  CHECK_THAT(as_lines(cohort.usable().warnings),
             Says("group_column 'block'") && Says("column 'Set' looks like a split"));
  CHECK(cohort.usable({.group_column = "block", .bag_columns = {"set"}}).warnings.empty());
  CHECK(cohort.usable({.bag_columns = {"block"}, .has_splits = true}).warnings.empty());
}

TEST_CASE("ids that share a stem are pointed out, with a pattern that takes it") {
  const std::string form =
      GENERATE("TCGA-A{2}-{0:04}-01Z-00-DX{1}", "patient_{0:03}_node_{1}", "C3L-{0:05}-2{1}", "P{0}x{1}");
  const auto id = [&](int bag) { return fmt::format(fmt::runtime(form), bag / 2, bag % 2, bag / 8); };
  const Made cohort(id);
  cohort.sheet({{"case_id", id}, {"slide_id", id}, {"label", Made::label}});
  const std::string warning = cohort.usable().warnings.at(0), before = "group_pattern '";
  const std::size_t start = warning.find(before) + before.size();
  const DataCheck check = cohort.usable({.group_pattern = warning.substr(start, warning.size() - start - 1)});
  CHECK((group_count(check) == 12 && check.warnings.empty()));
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

TEST_CASE("measured values are no classes, and one patient's class is pointed out") {
  const Made cohort;
  cohort.sheet({{"slide_id", Made::slide}, {"label", [](int bag) { return fmt::format("{},25", bag / 2); }}});
  CHECK_THAT(cohort.check().problems.at(0), Says("task regression"));
  const Dataset data = cohort.usable({.task = "regression"}).data;
  CHECK(
      (data.classes.empty() && data.bags[5].target == Values{2.25} && data.bags[5].label == Bag::unlabelled));
  cohort.sheet({{"pid", Made::patient},
                {"slide_id", Made::slide},
                {"label", starting_with({"tumour", "tumour"}, Made::label)}});
  CHECK_THAT(cohort.usable().warnings.at(0), Says("'P0'") && Says("'tumour'") && Says("'s00', 's01'"));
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
  const std::uint64_t expected =
      cohort.usable({.labels = clinical, .label_column = "MSI", .more_labels = {slides}}).fingerprint;
  CHECK(cohort.usable({.labels = slides, .label_column = "MSI", .more_labels = {clinical}}).fingerprint ==
        expected);
  CHECK_THAT(
      cohort.check({.labels = slides, .label_column = "therapy", .more_labels = {clinical}}).problems.at(0),
      Says("conflicting labels"));
  CHECK_THAT(cohort.check({.more_labels = {clinical}}).problems.at(0), Says("share no column"));
  cohort.sheet({{"case_id", Made::patient}, {"slide_id", Made::slide}, {"label", Made::label}});
  CHECK(cohort.usable().fingerprint == expected);
}

TEST_CASE("ids may be paths, and a sheet among the bags is no bag") {
  const Made cohort;
  const std::uint64_t expected = cohort.usable().fingerprint;
  for (const char* name : {"bags/labels.csv", "bags/meta.csv"})
    cohort.sheet({{"scan", Made::slide}, {"age", cycling({"50"})}}, name);
  for (const char* form : {"datasets/lung/{}.csv", R"(D:\slides\{}.ome.tiff)"}) {
    cohort.sheet({{"0", [&](int bag) { return fmt::format(fmt::runtime(form), Made::slide(bag)); }},
                  {"label", Made::label}});
    CHECK(cohort.usable().fingerprint == expected);
  }
}

#ifdef MILGRAD_WITH_XLSX
TEST_CASE("a workbook gives what its CSV gives") {
  const Made cohort;
  cohort.sheet({{"case_id", [](int bag) { return std::to_string(bag / 2); }},
                {"slide_id", Made::slide},
                {"label", cycling({"FALSE", "TRUE"}, 2)}});
  CHECK(cohort.usable({.labels = fixture("files/labels.xlsx")}).fingerprint == cohort.usable().fingerprint);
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
  CHECK_THAT(shell.text("stdout"),
             Says("warning: bag 'y' is a duplicate") && !Says("problem:") && !Says("patient"));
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
