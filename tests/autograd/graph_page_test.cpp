#include <milgrad/tests/catch.hpp>

TEST_CASE("to_html shows values and gradients, and leaves the graph and the gradients as they were") {
  const Variable w = parameter(vector_of({3, 5}));
  sum(w).backward();
  const Variable loss = sum(recompute([w] { return 2 * w; }, {w}) + w * w);
  const std::string page = to_html(loss, {{"<b>\"&.w", w}});
  for (const char* numbers : {"[3, 5]", "[9, 25]", "50", "[8, 12]"})
    CHECK_THAT(page, Says(fmt::format("<pre>{}</pre>", numbers)));
  CHECK_THAT(page, Says("data-group=\"&#60;b>&#34;&#38;\"><b>&#60;b>&#34;&#38;.w</b>"));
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
