#include <milgrad/tests/catch.hpp>

TEST_CASE("to_html shows values and gradients, and leaves the graph and the gradients as they were") {
  const Variable w = parameter(vector_of({3, 5}));
  sum(w).backward();
  const Variable loss = sum(recompute([w] { return 2 * w; }, {w}) + w * w);
  const std::string page = to_html(loss, {{"<b>\"&.w", w}});
  for (const char* numbers : {"[3, 5]", "[9, 25]", "50", "[8, 12]"})
    CHECK_THAT(page, Says(fmt::format("<pre>{}</pre>", numbers)));
  CHECK_THAT(page, Says("data-group=\"&#60;b>&#34;&#38;\"><b>#1 &#60;b>&#34;&#38;.w</b>"));
  CHECK(w.grad().to_vector() == Values{1, 1});
  loss.backward();
  CHECK(w.grad().to_vector() == Values{9, 13});
  CHECK_THROWS_WITH(to_html(loss), Says("before backward"));
}

TEST_CASE("to_html shows large values if it runs the forward pass itself") {
  const Variable w = parameter(Tensor::ones({100}));
  const auto forward = [&] { return sum(7 * w); };
  CHECK_THAT(to_html(forward()), Says("not kept"));
  CHECK_THAT(to_html(forward, {{"w", w}}), !Says("not kept"));
  CHECK_THROWS_WITH(to_html(w.detach()), Says("no graph"));
  Variable chain = w;
  for (int i = 0; i < 5000; ++i) chain = reshape(chain, {100});
  CHECK_THROWS_WITH(to_html(chain), Says("at most 5000"));
}

TEST_CASE("to_html tells the inputs of an op apart, and links back to the report") {
  const Variable w = parameter(vector_of({3, 5}));
  const Variable left = 2 * w, right = w * w;
  const Variable loss = sum(left - right);
  const std::string page = to_html(loss, {{"w", w}}, "a\"b.html");
  CHECK_THAT(page, Says("from #2, #3") && Says("from #1, #1") && Says("a constant"));
  CHECK_THAT(page, Says("to input 0, #2 multiply<dd><pre>[1, 1]") &&
                       Says("to input 1, #3 multiply<dd><pre>[-1, -1]"));
  CHECK_THAT(page, Says("to input 0, #1 w<dd><pre>[-3, -5]") && Says("to input 1, #1 w<dd><pre>[-3, -5]"));
  CHECK_THAT(page, Says("<a href=\"a&#34;b.html\">Back to the report"));
  CHECK_THAT(to_html(loss), !Says("Back to the report"));
}

TEST_CASE("to_html shows what slice and recompute send to their inputs") {
  const Variable w = parameter(vector_of({3, 5}));
  const Variable loss = sum(7 * slice(w, 0, 1, 2)) + sum(recompute([w] { return w * w; }, {w}));
  const std::string page = to_html(loss);
  for (const char* numbers : {"[0, 7]", "[6, 10]", "[6, 17]"})
    CHECK_THAT(page, Says(fmt::format("<pre>{}</pre>", numbers)));
}
