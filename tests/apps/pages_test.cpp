// The report in a real browser, with names as long as users' are.
#include <milgrad/tests/apps/shell.hpp>

#include <milgrad/apps/study/files/comparison.hpp>

namespace {

/// Prints what is hidden: a page wider than its window, a table wider than its box, a cell's text past its
/// cell, or an SVG text that is past its edge or too small to read. Only on a phone may a table scroll. A
/// frame stands for the window, and with `print` has the rules for paper.
constexpr const char* inspector = R"(<body><script>
onload = () => {
  const faults = [];
  for (const frame of document.querySelectorAll('iframe')) {
    const page = frame.contentDocument;
    for (const rule of frame.name == 'print' ? page.styleSheets[0].cssRules : [])
      if (rule.media) rule.media.mediaText = rule.media.mediaText.replace('screen', 'speech').replace('print', 'all');
    for (const details of page.querySelectorAll('details')) details.open = true;
    for (const width of frame.dataset.widths.split(' ')) {
      frame.width = width;
      const report = (what, element) => faults.push(`${frame.src} at ${width}: ${what} ${element.textContent.slice(0, 60)}`);
      const sticks_out = (inner, outer) => {
        const a = inner.getBoundingClientRect(), b = outer.getBoundingClientRect();
        return a.left < b.left - 1 || a.right > b.right + 1 || a.top < b.top - 1 || a.bottom > b.bottom + 1;
      };
      const root = page.documentElement;
      if (!page.querySelector('text, table, img') || root.scrollWidth > width) report('page', root);
      for (const text of page.querySelectorAll('text')) {
        if (sticks_out(text, text.ownerSVGElement)) report('text', text);
        if (parseFloat(frame.contentWindow.getComputedStyle(text).fontSize) < 12) report('small text', text);
      }
      for (const cell of page.querySelectorAll('th, td')) if (cell.scrollWidth > cell.clientWidth + 1) report('cell', cell);
      for (const table of width > 390 ? page.querySelectorAll('table') : [])
        for (let box = table.parentElement; box != root; box = box.parentElement)
          if (sticks_out(table, box)) report('table', table);
    }
  }
  document.body.textContent = faults.length ? faults.join('\n') : 'Nothing is hidden.';
};
</script>)";

using ClassNames = std::vector<std::string>;

/// Each {} is the number of a class.
const std::map<std::string, std::string> kinds_of_name = {
    {"short", "{}"},
    {"word", "Adenocarcinoma{}"},
    {"capitals", "WHO_MGMT_{}"},
    {"long", "Invasive ductal carcinoma with a lobular component, {}"},
    {"unbroken", "WELL_DIFFERENTIATED_MUCINOUS_ADENOCARCINOMA_WHO_2019_{}"},
    {"digit-led", "8140/3_adenocarcinoma_not_otherwise_specified_with_1p19q_codeletion_{}"},
    {"digits", "1.2.840.113619.2.55.3.604688119.971.1258644123.467.604688119.971.1258644123.{}"}};

/// Patients with two slides each, in TCGA's manner, and a cross-validation that never ran.
struct MadeUpStudy {
  explicit MadeUpStudy(const ClassNames& classes) : data{.bags = {}, .classes = classes} {
    Random random(1);
    const int count = int(classes.size());
    for (int i = 0; i < 2 * count; ++i) {
      const std::string id = fmt::format("TCGA-A1-A0{:02}", i),
                        slide = id + "-01Z-00-DX1.B34C267B-CAAA-4AB6-AD5C-276C26F997A";
      data.bags.emplace_back(id, Tensor::zeros({2, 3}), i % count);
      data.details[id].parts = {{slide + "1", 1}, {slide + "2", 1}};
      data.details[id].coordinates = Tensor::full({2, 2}, 123'456);
      Values logits(count == 2 ? 1 : count);
      for (double& logit : logits) logit = random.uniform() - 0.5;
      results.predictions.push_back({logits, vector_of({0.000123, 0.999877}), vector_of({-1.23e-5, 0.456})});
    }
    const Metrics metrics = evaluate(*task_of(data), data.bags, results.predictions);
    const Scored scored{{metrics, metrics, metrics}, "patient", data.bags.size()};
    results.model = "gated";
    results.method = "in 2 folds";
    results.test = results.patients = scored;
    results.has_baselines = true;
    results.tested.repeats = {{std::vector(data.bags.size(), 0), results.predictions, metrics}};
    results.tested.parts = {{0, {classes[0], std::vector(data.bags.size(), Role::test)}, metrics}};
    results.tested.linear_baseline = results.tested.kernel_baseline = results.tested.size_baseline = metrics;
    results.tested.gain = results.tested.gain_over_kernel = scored.estimate;
    results.by_class.assign(count, scored);
    for (const std::string& name : classes) results.by[classes[0]][name] = scored;
    results.column_alone[classes[0]] = scored.estimate;
  }

  /// A run is named after each class.
  void write_compared(const std::filesystem::path& folder) const {
    Comparison comparison{data};
    for (const std::string& name : data.classes)
      comparison.runs.push_back({name, {}, results.test->estimate, results.test->estimate});
    Store store({folder});
    write_comparison(store, comparison);
  }

  Dataset data;
  Results results;
};

/// Each kind of name, with few classes and with many, on the pages of cv, train and predict in turn.
void write_made_up_pages(const Shell& shell) {
  std::map<std::string, ClassNames> cases = {{"benign", {"benign", "malignant", "normal"}},
                                             {"lung", {"Adenocarcinoma", "Mesothelioma"}},
                                             {"scripts",
                                              {"קרצינומה פולשנית של השד", "سرطان الخلايا الحرشفية",
                                               "浸润性导管癌伴小叶成分及广泛的导管内成分和微小钙化灶"}}};
  int turn = 0;
  for (const auto& [kind, pattern] : kinds_of_name) {
    for (const int count : {2, 3 + turn++, 12}) {
      ClassNames& names = cases[fmt::format("{}-{}", kind, count)];
      for (int c = 0; c < count; ++c) names.push_back(fmt::format(fmt::runtime(pattern), c));
    }
  }
  for (const auto& [name, classes] : cases) {
    MadeUpStudy study(classes);
    study.results.goal =
        std::array{Plan::Goal::cv, Plan::Goal::train, Plan::Goal::predict, Plan::Goal::cv}[turn++ % 4];
    report_of(study.results, study.data, {.source = classes[0]})
        .write(shell / (name + ".html"), {{"class", classes[0]}});
    if (classes.size() == 2) study.write_compared(shell / (name + "-compared"));
  }
}

/// What only a command puts on a page.
void write_commands_pages(const Shell& shell) {
  std::string rows = "bag,label,site,copies of the marker in a millilitre of the patient's plasma,died,a\n";
  for (int i = 0; i < 48; ++i)
    rows += fmt::format(
        "TCGA-A1-A0{0:02}-01Z-00-DX1.B34C267B-CAAA-4AB6-AD5C-276C26F997A1,{1},site {2},{3},{4},{5}.5\n", i,
        i % 2, i / 24, 1 + 33'333 * i, int(i % 3 > 0), i * 29 % 47);
  shell.write("long.csv", rows);
  shell.run("cut -d, -f1,6 long.csv >features.csv");
  const std::string cv =
      "milgrad cv features.csv --labels long.csv --folds 2 --epochs 2 --embed 4 --by site ";
  const std::string column = R"( "copies of the marker in a millilitre of the patient's plasma" )";
  shell.json(cv + "--task regression --label-column" + column + "--out value");
  shell.json(cv + "--task survival --event-column died --where died=0,1 --time-column" + column +
             "--out time");
  CHECK_THAT(shell.text("time/report.html"), Says("died=0,1") && Says("95% interval: ") &&
                                                 Says("split at the median") && Says("Learning curve"));
  CHECK_THAT(shell.text("value/report-charts/scatter.svg"), Says("predicted copies") && Says("1e+06"));

  const std::string brief = " --epochs 1 --num-bags-test 2 --out ";
  shell.json("milgrad mnist --num-bags-train 2 --mean-bag-length 16 --std-bag-length 0" + brief + "demo");
  CHECK_THAT(shell.text("demo/report.html"), Says("How the attention sharpens"));
  shell.json("milgrad reproduce --models max --lengths 2 --bags 2,3,4,5,6,7,8 --seeds 2" + brief + "grid");
}

}  // namespace

TEST_CASE("pages: nothing is hidden on a phone, on a laptop or on A4") {
  const Shell shell;
  if (shell.run("command -v chromium") != 0) {
    WARN("Skipped: there is no chromium on the path.");
    return;
  }
  write_made_up_pages(shell);
  write_commands_pages(shell);

  std::string page = inspector;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(shell.path())) {
    const std::filesystem::path file = entry.path().lexically_relative(shell.path());
    // A4, less margins of 10 mm, is 718 pixels wide.
    if (file.extension() == ".html" && file.stem() != "graph")
      page += fmt::format(
          R"(<iframe data-widths="390 1366" src="{0}"></iframe><iframe data-widths=718 name=print src="{0}"></iframe>)",
          file.string());
    if (file.extension() == ".svg" && file.parent_path().filename() == "report-charts")
      page += fmt::format(R"(<iframe data-widths=400 height=900 src="{}"></iframe>)", file.string());
  }
  shell.write("all.html", page);
  shell.run(
      "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
      "--disable-component-update --disable-sync --allow-file-access-from-files --user-data-dir=profile "
      "$([ $(id -u) != 0 ] || echo --no-sandbox) --dump-dom all.html");
  INFO(shell.text("stderr"));
  CHECK_THAT(shell.text("stdout"), Says("<body>Nothing is hidden."));
}

TEST_CASE("pages: a table that is too wide goes on below, with its rows' names") {
  Report::Rows rows = {{"bags"}, {"gated"}};
  for (int i = 0; i < 16; ++i) {
    rows[0].push_back(std::to_string(i));
    rows[1].push_back(fmt::format("0.9{:02} ± 0.012", i));
  }
  const std::string html = app::html_table(rows), second = html.substr(html.find("</table>"));
  CHECK_THAT(html, Says("0.900 "));
  CHECK_THAT(second, Says(">gated<") && Says("0.915 ") && !Says("0.900 "));
}

TEST_CASE("pages: a comparison names each row, and shows no rounding error as a difference") {
  const Scratch scratch;
  MadeUpStudy({"study/first", "study/second"}).write_compared(scratch / "both");
  CHECK_THAT(contents_of(scratch / "both/report-charts/comparison.svg"), Says(">first<") && Says(">second<"));
  CHECK(app::with_sign(-1.1e-16) == "0.000");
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
