// The report in a real browser, with names as long as users' are.
#include <milgrad/tests/apps/shell.hpp>

#include <milgrad/apps/study/report/charts.hpp>

namespace {

/// Prints what is cut off: a page wider than its window, an SVG text past its edge, or a cell past its box.
/// On a screen, a table may scroll instead. A frame stands for the window, and with `print` has the rules for
/// paper.
constexpr const char* inspector = R"(<body><script>
onload = () => {
  const faults = [];
  for (const frame of document.querySelectorAll('iframe')) {
    const page = frame.contentDocument, on_paper = frame.name == 'print';
    for (const rule of on_paper ? page.styleSheets[0]?.cssRules ?? [] : [])
      if (rule.media) rule.media.mediaText = rule.media.mediaText.replace('screen', 'speech').replace('print', 'all');
    const report = (what, element) => faults.push(`${frame.src} at ${frame.width}: ${what} ${element.textContent.slice(0, 60)}`);
    const sticks_out = (inner, outer) => {
      const a = inner.getBoundingClientRect(), b = outer.getBoundingClientRect();
      return a.left < b.left - 1 || a.right > b.right + 1 || a.top < b.top - 1 || a.bottom > b.bottom + 1;
    };
    const texts = page.querySelectorAll('text');
    if (texts.length == 0 || page.documentElement.scrollWidth > frame.width) report('page', page.documentElement);
    for (const text of texts) if (sticks_out(text, text.ownerSVGElement)) report('text', text);
    for (const cell of page.querySelectorAll('th, td'))
      if (cell.scrollWidth > cell.clientWidth + 1 || (on_paper && sticks_out(cell, cell.closest('.table')))) report('cell', cell);
  }
  document.body.textContent = faults.length ? faults.join('\n') : 'Nothing is cut off.';
};
</script>)";

}  // namespace

TEST_CASE("pages: nothing is cut off on a phone, on a laptop or on A4") {
  const Shell shell;
  if (shell.run("command -v chromium") != 0) {
    WARN("Skipped: there is no chromium on the path.");
    return;
  }
  const std::vector<std::string> classes = {"Invasive ductal carcinoma with a lobular component",
                                            "WELL_DIFFERENTIATED_MUCINOUS_ADENOCARCINOMA_WHO_2019",
                                            "קרצינומה פולשנית של השד", "سرطان الخلايا الحرشفية"};
  std::string rows = "bag,label,site,copies of the marker in a millilitre of the patient's plasma,died,a\n";
  for (int i = 0; i < 48; ++i)
    rows += fmt::format(
        "TCGA-A1-A0{0:02}-01Z-00-DX1.B34C267B-CAAA-4AB6-AD5C-276C26F997A1,{1},{2},{3},{4},{0}.5\n", i,
        classes[i % 4], classes[i / 24], 1 + 33'333 * i, int(i % 3 > 0));
  shell.write("long.csv", rows);
  shell.run("cut -d, -f1,6 long.csv >features.csv");
  const std::string cv =
                        "milgrad cv features.csv --labels long.csv --folds 2 --epochs 2 --embed 4 --by site ",
                    column = R"( "copies of the marker in a millilitre of the patient's plasma" )",
                    folder = "a-study-of-the-subtypes-in-the-year-2026/";
  shell.json(cv + "--out " + folder + "first");
  shell.json(cv + "--model max --out " + folder + "second");
  shell.json(cv + "--task regression --label-column" + column + "--out value");
  shell.json(cv + "--task survival --event-column died --where died=0,1 --time-column" + column +
             "--out time");
  shell.json("milgrad compare " + folder + "first " + folder + "second --out both");
  CHECK_THAT(shell.text("both/report-charts/comparison.svg"), Says(">first<"));
  CHECK_THAT(shell.text("time/report.html"),
             Says("died=0,1") && Says("95% interval: ") && Says("split at the median") && Says("Learning curve"));
  CHECK_THAT(shell.text("value/report-charts/scatter.svg"),
             Says("predicted copies") && Says("units of 1e+06"));

  std::string page = inspector;
  for (const std::string& run :
       {folder + "first", std::string("value"), std::string("time"), std::string("both")}) {
    for (const char* window : {"width=390", "width=1366", "width=718 name=print"})
      page += fmt::format("<iframe {} src={}/report.html></iframe>", window, run);
    for (const auto& chart : std::filesystem::directory_iterator(shell / (run + "/report-charts")))
      page += fmt::format("<iframe width=400 height=600 src={}/report-charts/{}></iframe>", run,
                          chart.path().filename().string());
  }
  shell.write("all.html", page);
  shell.run(
      "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
      "--disable-component-update "
      "--disable-sync --allow-file-access-from-files --user-data-dir=profile $([ $(id -u) != 0 ] || echo "
      "--no-sandbox) --dump-dom all.html");
  INFO(shell.text("stderr"));
  CHECK_THAT(shell.text("stdout"), Says("<body>Nothing is cut off."));
}

TEST_CASE("pages: numbers keep their significant digits") {
  CHECK(app::rounded(0.00073) == "0.00073");
  CHECK(app::rounded(0.8126) == "0.813");
  CHECK(app::rounded(1'500'000.4) == "1500000");
}

TEST_CASE("pages: a survival curve marks the censored, and counts those at risk") {
  Dataset data{.bags = Bags(4), .classes = {}, .task = "survival"};
  for (int i = 0; i < 4; ++i) data.bags[i].target = {1.0 + i, i == 2 ? 0.0 : 1.0};
  const app::Series low = app::charts_of(data, {{{4}}, {{3}}, {{2}}, {{1}}}).at(0).second.series.at(0);
  CHECK(low.times == Values{3, 4});
  for (const app::Series::Point& point : low.points)
    CHECK((point.error == 0 || (point.x == 3 && point.y == 1)));
  CHECK(low.points.at(2).error > 0);
}

TEST_CASE("pages: cv warns if training has not got going") {
  const Shell shell;
  const std::string cv = "milgrad cv bags.csv --folds 2 --epochs 5 --embed 8 --recipe plain --lr ";
  CHECK_THAT(shell.json(cv + "0")["warnings"].dump(), Says("got going"));
  CHECK_THAT(shell.json(cv + "0.03")["warnings"].dump(), !Says("got going"));
}
