#include <milgrad/tests/catch.hpp>

#include <milgrad/apps/report/bag_card.hpp>
#include <milgrad/apps/report/csv_files.hpp>
#include <milgrad/apps/report/explanation.hpp>

TEST_CASE("only a cell that a spreadsheet would run is escaped") {
  for (const char* same : {"007", "-1", "+2.5", "é", "a=b"}) CHECK(app::csv_cell(same) == same);
  for (const char* formula : {"=1+1", "-1+1", "@SUM(A1)", "+A1", " =1"})
    CHECK(app::csv_cell(formula) == std::string("'") + formula);
  CHECK(app::csv_cell("a,\"b\"") == R"("a,""b""")");
}

TEST_CASE("shades go by rank, and the top 8 of 3 instances are 3") {
  CHECK(distance(app::shades(softmax(vector_of({0, 1, 2, 50}), 0)), {0, 1.0 / 3, 2.0 / 3, 1}) < 1e-12);
  CHECK(app::shades(vector_of({0.5, 0.5})) == Values{0.5, 0.5});
  CHECK(app::heaviest({{0}, vector_of({0.2, 0.5, 0.3})}, 8) == std::vector<Index>{1, 2, 0});
}

TEST_CASE("flat attention on blank images is flagged, and drawn without 0/0") {
  Bag bag("<script>", Tensor::zeros({2, 1, 4, 4}), 1);
  bag.coordinates = Tensor::zeros({2, 2});
  const Prediction flat{{1}, vector_of({0.5, 0.5}), vector_of({0.5, 0.5})};
  const std::string warnings =
      fmt::format("{}", fmt::join(app::warnings_about({{bag, bag}}, {flat, flat}, "attention"), " "));
  CHECK_THAT(warnings, Says("attention is flat") && Says("predicts one class"));
  CHECK_THAT(app::bag_card(bag, flat, {"a", "<b>x"}, ""), Says("&lt;script&gt;") && !Says("<script") &&
                                                              !Says("<b>x") && !Says("nan%") &&
                                                              Says("heat map"));
}
