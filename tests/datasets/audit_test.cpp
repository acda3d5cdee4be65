// Each finding takes the safe reading or refuses, and honest data gives none.
#include <milgrad/tensor/random.hpp>
#include <milgrad/tests/datasets/findings.hpp>

namespace {

/// A table of 60 bags, each with 3 instances of 12 features of noise. The labels change every third bag.
struct NoiseTable {
  using Change = std::function<double(int bag, int instance, int feature, double value)>;

  static int label(int bag) { return bag / 3 % 2; }
  static Made::Cells numbers(const std::function<double(int bag)>& of) {
    return [=](int bag) { return fmt::to_string(of(bag)); };
  }
  /// {0} is the bag, {1} its third, {2} its place in that, and {3} its class.
  static Made::Cells form(const std::string& text) {
    return [=](int bag) {
      return fmt::format(fmt::runtime(text), bag, bag / 3, bag % 3, label(bag) == 1 ? "tumor" : "normal");
    };
  }

  DataCheck check(const ReadOptions& options = {}) const {
    Made::Sheet all = {{"bag", id}};
    all.insert(all.end(), outcome.begin(), outcome.end());
    all.insert(all.end(), columns.begin(), columns.end());
    std::string text;
    for (const auto& column : all) text += column.first + ",";
    text += "f0,f1,f2,f3,f4,f5,f6,f7,f8,f9,f10,f11\n";
    for (int row = 0; row < 3 * bags; ++row) {
      for (const auto& column : all) text += column.second(row / 3) + ",";
      for (int j = 0; j < 12; ++j) {
        const double value = noise(row / 3, row % 3, j);
        text +=
            fmt::format("{:.4f}{}", change ? change(row / 3, row % 3, j, value) : value, j < 11 ? ',' : '\n');
      }
    }
    DataCheck result = check_data(Scratch().write("t.csv", text), options);
    REQUIRE(as_lines(result.problems).empty());
    return result;
  }

  static double noise(int bag, int instance, int feature) {
    return Random(bag, 12 * instance + feature).normal();
  }

  Made::Cells id = form("b{0}");
  Made::Sheet outcome = {{"label", form("{3}")}}, columns = {};
  Change change = nullptr;
  int bags = 60;
};

const Made::Sheet overall_survival = {
    {"os_months", NoiseTable::numbers([](int bag) { return 5 + 7 * bag % 61; })},
    {"os_status", cycling({"1", "0"})}};

}  // namespace

TEST_CASE("ids that share a stem stay in one fold, unless that is allowed") {
  const NoiseTable table{
      .id = NoiseTable::form(GENERATE("TCGA-AB-{1:04}-01Z-00-DX{2}", "patient_{1:03}_node_{2}",
                                      "C3L-{1:05}-2{2}", "P{1}_image{0}", "{3}_{1}_{2}", "stain{2}_P{1}"))};
  INFO(table.id(0));
  const DataCheck check = table.check();
  CHECK((group_count(check) == 20 && check.audit.texts(Finding::handled).size() == 1));
  const DataCheck allowed = table.check({.allow = {"shared-stem"}});
  CHECK(
      (group_count(allowed) == 60 && allowed.audit.overridden() == std::vector<std::string>{"shared-stem"}));

  const NoiseTable few{.id = table.id, .outcome = {}, .bags = 6};
  const DataCheck again = few.check({.labels_required = false, .trained = check.data.schema});
  CHECK((group_count(again) == 2 && again.data.specimen(5).patient == check.data.specimen(5).patient));
}

TEST_CASE("running numbers, sites and random ids tie nothing") {
  for (const char* form : {"slide_{0:03}", "{3}_{0:03}", "site{2}_{1:03}", "site{2}_{3}_{0}"})
    CHECK(findings_in(NoiseTable{.id = NoiseTable::form(form)}.check()).empty());
  const auto uuid = [](int bag) { return fmt::format("{:08x}-{:04x}", Random(bag).bits() >> 32, bag); };
  CHECK(findings_in(NoiseTable{.id = uuid, .bags = 200}.check()).empty());
  const Schema trained = NoiseTable{.id = NoiseTable::form("P{1}_{2}")}.check().data.schema;
  CHECK(group_count(NoiseTable{.id = NoiseTable::form("slide_{0}")}.check(
            {.labels_required = false, .trained = trained})) == 60);
}

TEST_CASE("a column that ties bags is their group, and no feature") {
  const NoiseTable table{.columns = {{"block", NoiseTable::form("{1}")}}};
  const DataCheck check = table.check();
  CHECK((group_count(check) == 20 && check.data.feature_names.size() == 12));
  CHECK_THAT(roles_in(check), Says("patient=block"));
  CHECK(group_count(table.check({.allow = {"shared-column"}})) == 60);
  for (const auto& [name, groups] : {std::pair("anything", 20), {"subtype", 60}})
    CHECK(group_count(NoiseTable{.columns = {{name, NoiseTable::form("x{1}")}}}.check(
              {.ignore_columns = {name}})) == std::size_t(groups));
}

TEST_CASE("splits and sites are declared, and are no features") {
  const DataCheck check = NoiseTable{.columns = {{"Set", cycling({"train", "test"}, 40)},
                                                 {"fold", cycling({"0", "1", "2"})},
                                                 {"ScannerID", cycling({"1", "2"})},
                                                 {"distance_to_center", cycling({"1", "2"})},
                                                 {"cv", cycling({"0.1", "0.2"})}}}
                              .check();
  CHECK(roles_in(check) == "bag=bag label=label site=ScannerID split=Set split=fold ");
  CHECK((check.data.feature_names.size() == 14 && column_of(check.data, "set")[40] == "test"));
}

TEST_CASE("a bag without a patient is refused, or skipped") {
  const NoiseTable table{.columns = {{"case_id", starting_with({""}, NoiseTable::form("P{1}"))}}};
  CHECK_THROWS_WITH(table.check().require_usable(), Says("'b0'") && Says("no-patient"));
  CHECK(table.check({.skip_missing = true}).data.bags.size() == 59);
  CHECK(table.check({.skip_missing = true, .allow = {"no-patient"}}).data.bags.size() == 60);
  CHECK_THAT(findings_in(NoiseTable().check({.group_pattern = "b1"})), Says("no-patient"));
}

TEST_CASE("a copy in another order, or rounded, stays with its original") {
  for (const double error : {0.0, 1e-4}) {
    const NoiseTable table{.change = [=](int bag, int k, int j, double value) {
      return bag == 59 ? NoiseTable::noise(4, 2 - k, j) * (1 + error) : value;
    }};
    const DataCheck check = table.check();
    CHECK((group_count(check) == 59 && check.data.bags[4].group == check.data.bags[59].group));
    CHECK(group_count(table.check({.allow = {"duplicates"}})) == 60);
  }
}

TEST_CASE("the label under another name is no feature, and what may be is refused") {
  const auto with = [](const std::string& name, const std::function<double(int bag)>& of,
                       const ReadOptions& options = {}) {
    return NoiseTable{.columns = {{name, NoiseTable::numbers(of)}}}.check(options);
  };
  const DataCheck copy = with("flag", NoiseTable::label);
  CHECK((copy.data.feature_names.at(0) == "f0" && copy.audit.findings.at(0).action == Finding::handled));
  CHECK(distance(copy.data.bags[7].instances(), NoiseTable().check().data.bags[7].instances()) == 0);
  CHECK(with("flag", NoiseTable::label, {.allow = {"label-copy"}}).data.bags[0].shape[1] == 13);
  CHECK(with("flag", NoiseTable::label, {.feature_names = copy.data.feature_names, .labels_required = false})
            .data.bags[0]
            .shape[1] == 12);

  CHECK_THROWS_WITH(with("f12", NoiseTable::label).require_usable(), Says("'f12'") && Says("label-leak"));
  CHECK_THAT(findings_in(with("grade", [](int bag) { return NoiseTable::label(bag) * 2 + bag % 2; })),
             Says("label-leak"));
  CHECK_THAT(findings_in(with("size", [](int bag) { return NoiseTable::label(bag) * bag; })),
             Says("label-leak"));
  CHECK_THAT(findings_in(with("dx", [](int bag) { return bag == 0 ? 1 : NoiseTable::label(bag); })),
             Says("label-leak"));
  const NoiseTable measured{
      .outcome = {{"label", NoiseTable::form("{0}.5")}},
      .columns = {{"log", NoiseTable::numbers([](int bag) { return std::log(bag + 1); })}}};
  CHECK_THAT(findings_in(measured.check({.task = "regression"})), Says("label-copy: column 'log'"));
}

TEST_CASE("a second endpoint is no feature") {
  const auto earlier =
      NoiseTable::numbers([](int bag) { return (5 + 7 * bag % 61) * (1 - 0.1 * (bag % 4)); });
  NoiseTable table{.outcome = overall_survival,
                   .columns = {{"PFS_MONTHS", earlier},
                               {"PFS_STATUS", cycling({"1:PROGRESSION"})},
                               {"er_status", cycling({"0", "1", "1"})}}};
  const DataCheck check = table.check({.task = "survival"});
  CHECK((check.data.feature_names.size() == 13 && check.audit.texts(Finding::handled).size() == 2));
  table.columns = {{"next", earlier}};
  CHECK_THAT(findings_in(table.check({.task = "survival"})), Says("label-leak") && Says("'next'"));
}

TEST_CASE("numbers that would ruin a training are refused, but not a prediction") {
  const auto in_one_cell = [](double odd) {
    return [=](int bag, int k, int j, double value) { return bag == 7 && k == 1 && j == 3 ? odd : value; };
  };
  for (const auto& [change, message] : std::vector<std::pair<NoiseTable::Change, std::string>>{
           {in_one_cell(-9999), "missing-code: -9999 in column 'f3' of bag 'b7'"},
           {in_one_cell(-99), "missing-code: -99 in"},
           {in_one_cell(1234), "wild-value: 1234 in"},
           {[](int bag, int, int, double value) { return bag == 7 ? 1000 * value : value; },
            "other-scale: the numbers of bag 'b7'"},
           {[](int bag, int, int, double value) { return bag < 20 ? value / 50 : value; },
            "other-scale: the numbers of 20 bags"},
           {[](int, int, int j, double value) { return j == 0 ? 1.7e9 + value : value; },
            "lost-digits: column 'f0'"}}) {
    const NoiseTable table{.change = change};
    CHECK_THAT(findings_in(table.check()), Says(message));
    CHECK_THROWS(table.check().require_usable());
    CHECK(findings_in(table.check({.labels_required = false})).empty());
  }
  const NoiseTable padded{
      .change = [](int bag, int k, int, double value) { return bag == 7 && k == 2 ? 0 : value; }};
  CHECK_THROWS_WITH(padded.check().require_usable(), Says("'b7'") && Says("zero-rows"));
}

TEST_CASE("a code for a missing outcome is refused") {
  const NoiseTable values{.outcome = {{"label", starting_with({"-9999"}, NoiseTable::form("5{0}.5"))}}};
  CHECK_THROWS_WITH(values.check({.task = "regression"}).require_usable(),
                    Says("-9999") && Says("missing-code"));
  const NoiseTable classes{.outcome = {{"label", cycling({"0", "1", "0", "1", "99"})}}};
  CHECK_THAT(findings_in(classes.check()), Says("missing-code"));
  CHECK(findings_in(classes.check({.keep_labels = {"99"}})).empty());
}

TEST_CASE("strong, binary, rare, heavy-tailed and constant features are no alarm") {
  for (const NoiseTable::Change& change : std::vector<NoiseTable::Change>{
           [](int bag, int k, int j, double value) {
             return value + (k + j == 0 ? 500 * NoiseTable::label(bag) : 0);
           },
           [](int bag, int, int, double value) { return value + 50 * NoiseTable::label(bag); },
           [](int bag, int k, int j, double value) {
             return j == 0 ? k == 0 && NoiseTable::label(bag) == 1 : value > 0.5;
           },
           [](int bag, int, int j, double value) {
             return j > 3 ? value : 300 * (bag == j) + 0.001 * (value > 1);
           },
           [](int, int, int, double value) { return std::exp(2 * value); },
           [](int, int, int j, double value) { return j == 0 ? 1e9 : value; }})
    CHECK(findings_in(NoiseTable{.change = change}.check()).empty());
  const NoiseTable covariates{.columns = {{"sex", cycling({"0", "1"})},
                                          {"age", NoiseTable::numbers([](int bag) {
                                             return 30 + 30 * NoiseTable::label(bag) + bag % 17;
                                           })},
                                          {"grade", cycling({"1", "2", "2", "2", "3", "3"})}}};
  const DataCheck check = covariates.check();
  CHECK((findings_in(check).empty() && check.data.feature_names.size() == 15));
}
