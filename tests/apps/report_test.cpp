#include <milgrad/tests/apps/shell.hpp>

#include <milgrad/apps/study/explanation.hpp>
#include <milgrad/apps/study/report/colours.hpp>
#include <milgrad/apps/study/report/csv_files.hpp>
#include <milgrad/apps/study/report/heatmaps.hpp>
#include <milgrad/apps/study/report/report.hpp>

namespace {

std::string page_of(const Scratch& scratch, const Dataset& data, const std::vector<Prediction>& predictions) {
  Report report("title", "lead");
  report.predictions(data, predictions);
  report.write(scratch.path() / "report.html");
  return contents_of(scratch.path() / "report.html");
}

Bag bag_with_target(const Values& target) {
  Bag bag("b", Tensor::zeros({2, 3}), Bag::unlabelled);
  bag.target = target;
  return bag;
}

}  // namespace

TEST_CASE("only a cell that a spreadsheet would run is escaped") {
  for (const char* same : {"007", "-1", "+2.5", "é", "a=b"}) CHECK(app::csv_cell(same) == same);
  for (const char* formula : {"=1+1", "-1+1", "@SUM(A1)", "+A1", " =1"})
    CHECK(app::csv_cell(formula) == std::string("'") + formula);
  for (const char* text : {"=1+1", "'quoted'", "-1", "'"})
    CHECK(app::without_guard(app::csv_cell(text)) == text);
  CHECK(app::csv_cell("a,\"b\"") == R"("a,""b""")");
}

TEST_CASE("report: a light instance is pale, yet all on one instance still shows four shades") {
  const Prediction peaked{{0}, softmax(vector_of({0, 1, 2, 50}), 0)};
  const app::ColourScale scale({peaked});
  const Values evidence = app::evidence_of(peaked);
  for (int k = 0; k < 3; ++k) CHECK(scale(evidence[k])[1] > scale(evidence[k + 1])[1]);

  const Prediction small{{5}, vector_of({0.0001, 0.001, 0.9989}), vector_of({0.0005, 0.005, 5})};
  CHECK(app::ColourScale({small}).shade(0.005) < 0.15);
  CHECK(app::heaviest(small, 8) == std::vector<Index>{2, 1, 0});
}

TEST_CASE("report: colours go by the sign, on one scale for the cohort") {
  const Tensor even = vector_of({0.5, 0.5});
  const app::ColourScale scale({{{4}, even, vector_of({4, 0})}, {{-4}, even, vector_of({-4, 0.01})}});
  CHECK(app::as_hex(scale(4)) == "#a50f23");
  CHECK(app::as_hex(scale(-4)) == "#1854a0");
  CHECK(app::as_hex(scale(0)) == "#e8e8e8");
  CHECK(scale.shade(0.01) < 0.15);
}

TEST_CASE("report: flat attention on blank images is flagged, and drawn without 0/0") {
  Bag bag("<script>", Tensor::zeros({2, 1, 4, 4}), 1);
  Dataset data{{bag, bag}, {"a", "<b>x"}};
  data.details[bag.id].coordinates = Tensor::zeros({2, 2});
  const Prediction flat{{1}, vector_of({0.5, 0.5}), vector_of({0.5, 0.5})};
  const std::string warnings =
      fmt::to_string(fmt::join(app::warnings_about(data, {flat, flat}, "attention"), " "));
  CHECK_THAT(warnings, Says("attention is flat") && Says("predicts one class"));
  CHECK_THAT(page_of(Scratch(), data, {flat, flat}), Says("&lt;script&gt;") && !Says("<script") &&
                                                         !Says("<b>x") && !Says("nan%") && Says("heat map"));
}

TEST_CASE("report: each task has its charts and cards, whatever the model can explain") {
  const Scratch scratch;
  Dataset data{.bags = {bag_with_target({1, 1}), bag_with_target({2, 1}), bag_with_target({3, 1}),
                        bag_with_target({4, 0})},
               .classes = {},
               .task = "survival"};
  const Tensor weights = vector_of({0.25, 0.75});
  const std::vector<Prediction> risks = {{{4}, weights}, {{3}, weights}, {{2}, weights}, {{1}, weights}};
  const app::Chart curves = app::charts_of(data, risks).at(0).second;
  Values high;
  for (const app::Series::Point& point : curves.series.at(1).points)
    high.insert(high.end(), {point.x, point.y});
  high.resize(10);
  CHECK(high == Values{0, 1, 1, 1, 1, 0.5, 2, 0.5, 2, 0});
  CHECK_THAT(page_of(scratch, data, risks), Says("log-rank p = 0.090") && Says("censored at 4") &&
                                                Says("its attention is shown") && !Says("http"));
  CHECK_THAT(contents_of(scratch.path() / "report-charts/kaplan-meier.svg"),
             Says("xmlns") && Says("high risk (2 bags)"));

  data.task = "regression";
  data.bags = {bag_with_target({1.5}), bag_with_target({})};
  data.bags[1].shape = {2, 1, 4, 4};
  CHECK_THAT(page_of(scratch, data, {{{2}}, {{7}}}), Says("Scatter plot") &&
                                                         Says("label 1.5 · predicted 2") &&
                                                         Says("predicted 7") && Says("no attention"));

  const Dataset volumes{{Bag("ct", Tensor::zeros({2, 1, 64, 64}), Bag::unlabelled)}};
  CHECK_THAT(page_of(scratch, volumes, {{{1}, weights, weights}}), Says("slice 1") && !Says("ROC"));
}

TEST_CASE("report: a card shows the strongest tiles for and against, with digits that tell them apart") {
  Bag bag("slide", Tensor::zeros({600, 3, 4, 4}), 1);
  Values evidence(600);
  for (int k = 0; k < 600; ++k) evidence[k] = k < 100 ? -0.0001 * k : 0.0001 * k;
  const Prediction prediction{{1}, Tensor::full({600}, 1.0 / 600), Tensor::from({600}, evidence)};
  CHECK_THAT(page_of(Scratch(), {{bag}}, {prediction}),
             Says("+0.0599") && Says("+0.0593") && !Says("+0.0592") && Says("-0.00990") && Says("-0.00930") &&
                 !Says("-0.0092") && Says("0.00167"));
}

TEST_CASE("report: heat maps and attention name the slide, and stay in their folder") {
  const Scratch scratch;
  Dataset data{{Bag("patient", Tensor::zeros({4, 3}), 1)}};
  Details& patient = data.details["patient"];
  patient.coordinates = reshape(vector_of({0, 0, 100, 50, 356, 50, 7, 7}), {4, 2});
  patient.parts = {{"a", 1}, {"../b", 2}, {"A", 1}};
  const Prediction prediction{.logits = {1},
                              .weights = vector_of({0.25, 0.25, 0.25, 0.25}),
                              .contributions = vector_of({0, 2, -2, 1}),
                              .embedding = vector_of({1.5, -2})};
  const auto folder = scratch.path() / "heatmaps";
  CHECK_THAT(write_heatmaps(folder, data, {prediction}).at(0), Says("A~2.png"));
  CHECK(std::distance(std::filesystem::directory_iterator(folder), {}) == 6);
  CHECK(contents_of(folder / "a.png").substr(1, 3) == "PNG");
  const auto tile = nlohmann::json::parse(contents_of(folder / "%2E.%2Fb.geojson"))["features"][1];
  CHECK(tile["geometry"]["coordinates"].dump() == "[[[356,50],[612,50],[612,306],[356,306],[356,50]]]");
  CHECK(
      tile["properties"].dump() ==
      R"({"color":[24,84,160],"measurements":{"contribution":-2,"tile":1,"weight":0.25},"objectType":"tile"})");
  CHECK_THAT(write_heatmaps(folder, {Bags{bag_with_target({})}}, {prediction}).at(0),
             Says("no bag has coordinates"));

  write_attention(scratch.path() / "attention.csv", data, {{{1}, prediction.weights}});
  CHECK_THAT(contents_of(scratch.path() / "attention.csv"),
             Says("contribution,x,y,slide,tile\n") && Says("patient,2,0.25,,356,50,../b,1\n"));
  write_embeddings(scratch.path() / "embeddings.csv", data.bags, {prediction});
  CHECK(contents_of(scratch.path() / "embeddings.csv") == "bag,e1,e2\npatient,1.5,-2\n");
}
