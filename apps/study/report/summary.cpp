// A run's results in words and tables, for the page and the terminal alike.
#include <milgrad/apps/study/kernel_model.hpp>
#include <milgrad/apps/study/report/bag_card.hpp>
#include <milgrad/apps/study/report/outputs.hpp>
#include <milgrad/apps/study/settings.hpp>

namespace milgrad {
namespace {

using namespace app;
using Goal = Plan::Goal;

constexpr std::size_t headline_figures = 3, first_predictions = 5;

class Summary {
 public:
  Summary(const Results& results, const Dataset& data, Report& report)
      : results_(results), data_(data), report_(report) {}

  void tell() {
    tell_findings();
    if (results_.goal == Goal::cv)
      report_.say(fmt::format("The {} model, {}.", results_.model, results_.method));
    if (results_.goal == Goal::train) tell_training();
    if (results_.goal == Goal::predict) tell_first_predictions();
    tell_headline();
    tell_threshold();
    if (results_.test) tell_test();
    if (results_.goal == Goal::cv) tell_folds();
    tell_columns();
    tell_choices();
  }

 private:
  std::vector<Task::Figure> first_figures() const {
    std::vector<Task::Figure> figures = task_->figures();
    figures.resize(std::min(figures.size(), headline_figures));
    return figures;
  }

  /// "AUC 0.912, accuracy 0.850, ...", from figure `first` on.
  std::string in_words(const Metrics& metrics, std::size_t first = 0) const {
    const auto in_brief = [&](const Task::Figure& figure) {
      return figure.title + " " + rounded(metrics[figure.key]);
    };
    std::vector<std::string> parts = mapped(first_figures(), in_brief);
    if (!std::isnan(metrics.loss)) parts.push_back("loss " + rounded(metrics.loss));
    return fmt::to_string(fmt::join(parts.begin() + Index(first), parts.end(), ", "));
  }

  Report::Rows figure_rows(const Estimate& estimate, const std::string& heading) const {
    Report::Rows rows = {{"", heading, "95% interval"}};
    for (const auto& [key, title] : task_->figures())
      rows.push_back({title, rounded(estimate.mean[key]), interval_of(estimate, key)});
    return rows;
  }

  void tell_findings() {
    for (const std::string& text : results_.audit.texts(Finding::allowed)) report_.notice("Allowed: " + text);
    for (const std::string& text : results_.audit.texts(Finding::noted)) report_.notice(text);
    for (const std::string& text : results_.audit.texts(Finding::handled)) report_.remark(text);
  }

  void tell_training() {
    for (const auto& [name, seen] :
         {std::pair("train", results_.train), {"validation", results_.validation}}) {
      if (!seen) continue;
      const Metrics& metrics = seen->estimate.mean;
      if (!results_.test)
        report_.figure(fmt::format("{} {}", name, main_.title), metrics[main_.key], in_words(metrics, 1));
      report_.say(fmt::format("{} ({}): {}", name, counted(seen->count, "bag"), in_words(metrics)));
    }
    report_.say(results_.networks == 1
                    ? fmt::format("The model is that of epoch {}.", results_.history.kept_epoch)
                    : fmt::format("The model is an ensemble of {}.", results_.networks));
    if (!results_.train) return;
    const std::string caveat =
        results_.test
            ? "Only the test figures are from bags that the model has not seen. The charts and the bags are "
              "the test's."
            : "These figures are from bags that trained the model or chose its epoch, so they flatter it. "
              "The cv command tells how it does on new bags.";
    report_.remark(caveat);
    report_.say(caveat);
  }

  void tell_first_predictions() {
    const std::size_t count = data_.bags.size();
    report_.say(fmt::format(
        "Predicted {}{}.", counted(count, "bag"),
        results_.networks == 1 ? "" : fmt::format(", by the mean of {} models", results_.networks)));
    for (std::size_t i = 0; i < std::min(count, first_predictions); ++i) {
      const std::vector<std::string> facts = outcome_facts(data_, data_.specimen(i), results_.predictions[i]);
      report_.say(fmt::format("{}: {}", in_quotes(data_.bags[i].id), fmt::join(facts, ", ")));
    }
  }

  /// Whoever copies the headline gets what it rests on.
  void tell_headline() {
    std::string caveats = allowed_in_words(results_.audit.overridden());
    if (!results_.is_overlap_checked)
      caveats += " Overlap with the model's training bags could not be checked.";
    if (!results_.test) return report_.say(caveats.empty() ? "" : caveats.substr(1));
    const Estimate& estimate = results_.test->estimate;
    for (const auto& [key, title] : first_figures()) {
      const std::string range = interval_of(estimate, key),
                        interval = range.empty() ? "" : "95% interval: " + range + ".";
      const std::string name = (results_.goal == Goal::cv ? "" : "test ") + title;
      report_.figure(name, estimate.mean[key], key == main_.key ? interval + caveats : interval);
      if (key == main_.key)
        report_.say(fmt::format("\n{} {} on {}. {}{}", name, rounded(estimate.mean[key]),
                                counted(results_.test->count, "bag"), interval, caveats));
    }
  }

  void tell_threshold() {
    if (!results_.threshold) return;
    const std::string text = fmt::format(
        "The probabilities are calibrated, and '{}' is predicted from {} on{}.", data_.classes[1],
        rounded(results_.threshold), results_.goal == Goal::cv ? ", in the mean over the folds" : "");
    report_.figure("threshold", results_.threshold, text);
    report_.say(text);
  }

  /// A baseline that happens to lie far below chance is beaten by a model that knows nothing.
  void tell_gain(const std::string& baseline, const Estimate& gain) {
    const std::string& key = main_.key;
    if (std::isnan(gain.mean[key])) return;
    std::string relation = "cannot be told from";
    if (gain.low[key] > 0)
      relation =
          results_.tested.low[key] > task_->chance() ? "beats" : "may be at chance, though it is above";
    if (gain.high[key] < 0) relation = "is worse than";
    const std::string verdict = fmt::format(
        "The {} model {} a {} model of each bag's statistics: {} {} ({}).", results_.model, relation,
        baseline, main_.title, with_sign(gain.mean[key]), interval_of(gain, key, with_sign));
    report_.figure(fmt::format("gain over a {} model", baseline), gain.mean[key], verdict);
    report_.say(verdict);
  }

  void tell_test() {
    const CvResult& tested = results_.tested;
    Report::Rows rows =
        figure_rows(results_.test->estimate, results_.goal == Goal::cv ? "out of fold" : "test");
    const auto add_column = [&](const std::string& name, const Metrics& metrics) {
      rows[0].push_back(name);
      for (std::size_t row = 1; row < rows.size(); ++row)
        rows[row].push_back(rounded(metrics[task_->figures()[row - 1].key]));
    };
    if (results_.has_baselines) {
      tell_gain("linear", tested.gain);
      tell_gain("kernel", tested.gain_over_kernel);
      add_column("linear model", tested.linear_baseline);
      add_column("kernel model", tested.kernel_baseline);
      add_column("bag size alone", tested.size_baseline);
    }
    if (const auto& instances = results_.instances) {
      report_.figure("instance AUC", instances->auc, "of the weights, in positive bags");
      report_.figure("key-instance hit rate", instances->hit_rate,
                     "positive bags whose heaviest instance is positive");
      report_.say(fmt::format("In positive bags: instance AUC {}, key-instance hit rate {}",
                              rounded(instances->auc), rounded(instances->hit_rate)));
    }
    std::string remark = tested.ranks_within_folds ? "Each score of ranks is a mean over the folds. " : "";
    if (tested.repeats.size() > 1)
      remark += "The scores are means over the repeats, but a p-value is the first repeat's.";
    report_.table("All figures, with intervals by " + results_.test->unit, rows, remark);
    if (results_.by_class.size() > 2) tell_classes();
    if (const auto& patients = results_.patients) {
      const std::size_t mixed = results_.mixed_patients;
      report_.table(
          fmt::format("For {}, each by the mean of their bags", counted(patients->count, "patient")),
          figure_rows(patients->estimate, "patients"),
          mixed == 0 ? "" : fmt::format("That is without {} whose bags differ in label.", mixed));
    }
  }

  void tell_classes() {
    Report::Rows rows = {{"class", "bags", "AUC", "AUPRC", "sensitivity", "specificity", "PPV", "NPV"}};
    for (std::size_t c = 0; c < results_.by_class.size(); ++c) {
      const Scored& own = results_.by_class[c];
      rows.push_back({data_.classes[c], std::to_string(own.count)});
      for (const char* key : {"auc", "auprc", "sensitivity", "specificity", "ppv", "npv"})
        rows.back().push_back(rounded(own.estimate.mean[key]));
    }
    report_.table("Each class against the rest", rows);
  }

  void tell_folds() {
    const CvResult& tested = results_.tested;
    Report::Rows spread = {{"", "the folds' mean", "their deviation"}};
    for (const auto& [name, folds] : {std::pair("model", tested.over_folds),
                                      {"linear model", tested.linear_over_folds},
                                      {"kernel model", tested.kernel_over_folds},
                                      {"bag size alone", tested.size_over_folds}})
      spread.push_back({name, rounded(folds.mean[main_.key]), rounded(folds.deviation[main_.key])});
    const auto has_figure = [&](const CvResult::Part& part) { return !std::isnan(part.metrics[main_.key]); };
    report_.table(main_.title + " of each fold on its own", spread,
                  fmt::format("It is defined in {} of the {} folds.",
                              std::ranges::count_if(tested.parts, has_figure), tested.parts.size()));

    Report::Rows rows = {{"repeat", "fold", "bags", "figures"}};
    Series losses{"one fold in one epoch"};
    for (const CvResult::Part& part : tested.parts) {
      const auto count = std::ranges::count(part.fold.roles, Role::test);
      rows.push_back(
          {std::to_string(part.repeat + 1), part.fold.name, std::to_string(count), in_words(part.metrics)});
      for (const Epoch& epoch : part.history.epochs)
        losses.points.push_back({double(epoch.number), epoch.loss});
    }
    report_.section("By fold", html_table(rows),
                    "A fold has few bags, so its figures vary more than the model does.");
    report_.chart("loss", {"Learning curve", "epoch", "training loss", {losses}, Chart::Marks::dots});
  }

  void tell_columns() {
    for (const auto& [column, values] : results_.by) {
      Report::Rows rows = {{column, "bags", main_.title, "95% interval", "other figures"}};
      for (const auto& [value, own] : values)
        rows.push_back({value, std::to_string(own.count), rounded(own.estimate.mean[main_.key]),
                        interval_of(own.estimate, main_.key), in_words(own.estimate.mean, 1)});
      report_.table("By " + column, rows);
    }
    if (results_.column_alone.empty()) return;
    Report::Rows rows = {{"column", main_.title, "95% interval"}};
    for (const auto& [column, alone] : results_.column_alone)
      rows.push_back({column, rounded(alone.mean[main_.key]), interval_of(alone, main_.key)});
    report_.table("What a column predicts alone", rows,
                  fmt::format("A model may do worse at a site that it has not seen: cv {} {} tests that.",
                              OptionName{"leave_out"}, rows[1][0]));
  }

  void tell_choices() {
    if (results_.chosen.empty()) return;
    Report::Rows rows = {{"candidate", "share of the logit"}};
    std::string remark = results_.goal == Goal::cv ? "These are means over the folds. " : "";
    for (const auto& [name, share] : results_.chosen) {
      rows.push_back({name, fmt::format("{:.2f}", share)});
      if (name == kernel_model && share > 0)
        remark += fmt::format(
            "No instance explains the kernel model's {:.0f}% of the logit: it is in each bag's bias.",
            100 * share);
    }
    report_.table("Chosen inside the training bags", rows, remark);
  }

  const Results& results_;
  const Dataset& data_;
  Report& report_;
  const std::shared_ptr<const Task> task_ = task_of(data_);
  const Task::Figure main_ = task_->figures()[0];
};

std::string describe_labels(const Dataset& data) {
  std::string text;
  const std::vector<Index> sizes = class_sizes(data);
  const std::size_t shown = std::ranges::any_of(sizes, std::identity()) ? 20 : 0;  // new bags have no labels
  for (std::size_t c = 0; c < std::min(sizes.size(), shown); ++c)
    text += fmt::format("{} {} of class '{}'", c == 0 ? ";" : ",", sizes[c], data.classes[c]);
  if (sizes.size() == 2) return text + fmt::format(". The positive class is '{}'", data.classes[1]);
  std::vector<double> values;  // of a regression, or the events
  for (const Bag& bag : data.bags) {
    if (!bag.target.empty()) values.push_back(bag.target.back());
  }
  if (values.empty()) return text;
  if (data.outcome() == Outcome::value)
    return fmt::format("; labels from {:g} to {:g}", std::ranges::min(values), std::ranges::max(values));
  const auto censored = std::size_t(std::ranges::count(values, 0));
  return fmt::format("; {}, and {} censored", counted(values.size() - censored, "event"), censored);
}

}  // namespace

std::string app::describe(const Dataset& data) {
  Index instances = 0;
  Shape instance;
  bool are_alike = true;
  for (const Bag& bag : data.bags) {
    if (!bag.read) continue;
    are_alike = are_alike && (instances == 0 || bag.instance_shape() == instance);
    instances += bag.size();
    instance = bag.instance_shape();
  }
  std::string text = counted(data.bags.size(), "bag") + ", " + counted(instances, "instance");
  if (!are_alike) return text + " of several sizes" + describe_labels(data) + ".";
  if (instance.rank() == 1) text += " of " + counted(instance[0], "feature");
  if (instance.rank() == 3)
    text += fmt::format(" of {} x {} x {} pixels", instance[0], instance[1], instance[2]);
  return text + describe_labels(data) + ".";
}

std::string app::interval_of(const Estimate& estimate, const std::string& key,
                             std::string (*show)(std::optional<double>)) {
  return std::isnan(estimate.low[key]) ? "" : show(estimate.low[key]) + " to " + show(estimate.high[key]);
}

/// What is left of the difference of two equal scores is rounding.
std::string app::with_sign(std::optional<double> value) {
  if (value && std::abs(*value) < 1e-12) value = 0;
  return (value > 0.0 ? "+" : "") + rounded(value);
}

std::string app::allowed_in_words(const std::vector<std::string>& names) {
  return names.empty() ? "" : fmt::format(" Allowed despite the checks: {}.", fmt::join(names, ", "));
}

Report report_of(const Results& results, const Dataset& data, const Presentation& presentation) {
  constexpr std::array titles = {"Cross-validation on ", "Training on ", "Predictions for "};
  std::string title =
      titles.at(std::size_t(results.goal)) + (presentation.source.empty() ? "bags" : presentation.source);
  std::string lead = describe(data);
  if (results.goal == Goal::cv)
    lead += fmt::format(" The {} model, {}.{}", results.model, results.method,
                        results.tested.repeats.size() > 1
                            ? " The charts and the bags are from the first repeat that tests them."
                            : "");
  Report report(presentation.title.empty() ? title : presentation.title,
                presentation.lead.empty() ? lead : presentation.lead);
  Summary(results, data, report).tell();
  if (results.goal == Goal::train) report.learning_curves(results.history);

  // Bags that the model has seen are drawn only if there are no others, and then in no chart of a test.
  const std::vector<Prediction> tested = results.tested.first_predictions();
  const bool has_tested =
      std::ranges::any_of(tested, [](const Prediction& one) { return !one.logits.empty(); });
  if (has_tested || results.goal == Goal::train)
    report.predictions(data, has_tested ? tested : results.predictions, presentation.target,
                       results.predictions);
  else
    report.cards(data, results.predictions);
  return report;
}

}  // namespace milgrad
