#include <milgrad/apps/study/report/csv_files.hpp>

#include <milgrad/apps/study/calibration.hpp>
#include <milgrad/apps/study/report/slides.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad {
namespace {

using app::csv_cell, std::ranges::any_of;

std::string number_cell(double value) { return std::isnan(value) ? "" : fmt::to_string(value); }

/// The standard deviation of what the members say.
double spread_of(const Task& task, const Prediction& prediction) {
  const auto values = app::mapped(app::as_predictions(prediction.members), [&](const Prediction& member) {
    return task.value(member.logits, prediction);
  });
  return sqrt(var(Tensor::from({std::ssize(values)}, values, DType::float64))).item();
}

struct PredictionRow {
  const Bag& bag;
  const Prediction& prediction;
  std::string added_cells, oddity = {};
};

/// A column that follows the task's, and a row's cell in it.
struct LateColumn {
  std::string name;
  std::function<std::string(const PredictionRow&)> cell;
};

/// The contributions add up to the logit. Bags are ranked by the raw one, from before the calibration.
void add_logit_columns(const Dataset& data, const Prediction& example, std::vector<LateColumn>& columns) {
  for (const auto& [prefix, logits] :
       {std::pair("logit", &Prediction::logits), {"raw_logit", &Prediction::raw_logits}}) {
    const std::size_t count = (example.*logits).size();
    for (std::size_t c = 0; c < count; ++c)
      columns.push_back(
          {count == 1 ? prefix : fmt::format("{}_{}", prefix, data.classes.at(c)),
           [c, own = logits](const PredictionRow& row) { return number_cell((row.prediction.*own).at(c)); }});
  }
}

std::vector<LateColumn> late_columns(const Dataset& data, const std::vector<PredictionRow>& rows) {
  std::vector<LateColumn> columns;
  const auto patient_of = [&](const Bag& bag) { return data.about(bag).patient; };
  if (any_of(data.bags, [&](const Bag& bag) { return !patient_of(bag).empty(); }))
    columns.push_back({"patient", [=](const PredictionRow& row) { return csv_cell(patient_of(row.bag)); }});
  if (any_of(rows, [](const PredictionRow& row) { return row.prediction.members.defined(); }))
    columns.push_back({"spread", [task = task_of(data)](const PredictionRow& row) {
                         return number_cell(spread_of(*task, row.prediction));
                       }});
  const auto is_calibrated = [](const PredictionRow& row) { return !row.prediction.raw_logits.empty(); };
  if (data.has_classes() && !rows.empty()) {
    const auto plain = std::ranges::find_if_not(rows, is_calibrated);
    add_logit_columns(data, (plain == rows.end() ? rows[0] : *plain).prediction, columns);
  }
  if (any_of(data.bags, [&](const Bag& bag) {
        return !bag.group.empty() && bag.group != app::lower_case(patient_of(bag));
      }))
    columns.push_back({"group", [](const PredictionRow& row) { return csv_cell(row.bag.group); }});
  if (any_of(rows, [](const PredictionRow& row) { return !row.oddity.empty(); }))
    columns.push_back({"unusual", [](const PredictionRow& row) { return csv_cell(row.oddity); }});
  return columns;
}

/// What a command adds goes after the task's columns.
void write_prediction_rows(const std::filesystem::path& path, const Dataset& data,
                           const std::string& added_columns, const std::vector<PredictionRow>& rows) {
  const auto task = task_of(data);
  const std::vector<LateColumn> late = late_columns(data, rows);
  std::string text = "bag";
  for (const std::string& name : task->columns()) text += "," + csv_cell(name);
  text += added_columns;
  for (const LateColumn& column : late) text += "," + csv_cell(column.name);
  for (const PredictionRow& row : rows) {
    text += "\n" + csv_cell(row.bag.id);
    for (const Task::Cell& cell : task->row(row.bag, row.prediction))
      text += "," + (std::holds_alternative<double>(cell) ? number_cell(std::get<double>(cell))
                                                          : csv_cell(std::get<std::string>(cell)));
    text += row.added_cells;
    for (const LateColumn& column : late) text += "," + column.cell(row);
  }
  io::write_file(path, text + "\n");
}

void write_epochs(const std::filesystem::path& path, const std::vector<CvResult::Part>& parts,
                  bool of_folds) {
  const bool validated = any_of(parts, [](const CvResult::Part& part) {
    return any_of(part.history.epochs, [](const Epoch& epoch) { return epoch.validation.has_value(); });
  });
  std::string text = fmt::format("epoch,lr,train_loss,train_accuracy{}{}\n",
                                 validated ? ",validation_loss,validation_accuracy,validation_auc" : "",
                                 of_folds ? ",repeat,fold" : "");
  for (const CvResult::Part& part : parts) {
    for (const Epoch& e : part.history.epochs) {
      text += fmt::format("{},{},{},{}", e.number, e.learning_rate, e.loss, number_cell(e.accuracy));
      const Metrics v = e.validation.value_or(Metrics::from({}));
      if (validated)
        text += "," + number_cell(v.loss) + "," + number_cell(v.accuracy) + "," +
                number_cell(v.auc.value_or(NAN));
      text += of_folds ? fmt::format(",{},{}\n", part.repeat + 1, csv_cell(part.fold.name)) : "\n";
    }
  }
  io::write_file(path, text);
}

bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  const bool is_signed_number = text.size() > 1 && (text[0] == '-' || text[0] == '+') &&
                                text.find_first_not_of("0123456789.", 1) == std::string::npos;
  return first != std::string::npos &&
         std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos && !is_signed_number;
}

/// A cell for instance k, with the comma before it.
std::string instance_cell(const Tensor& values, Index k) {
  return values.defined() ? fmt::format(",{}", float(values.at({k}))) : ",";
}

std::string place_cells(const Tensor& places, Index k) {
  return places.defined() ? fmt::format(",{},{}", float(places.at({k, 0})), float(places.at({k, 1}))) : ",,";
}

}  // namespace

std::string app::without_guard(std::string_view cell) {
  return std::string(cell.starts_with('\'') && looks_like_formula(cell.substr(1)) ? cell.substr(1) : cell);
}

std::string app::csv_cell(std::string text) {
  if (looks_like_formula(text)) text.insert(0, "'");
  return app::quoted_for_csv(text);
}

void write_predictions(const std::filesystem::path& path, const Dataset& data,
                       const std::vector<Prediction>& predictions, const std::optional<Fold>& fold,
                       const std::vector<Familiarity>& familiarity) {
  std::vector<PredictionRow> rows;
  for (std::size_t i = 0; i < predictions.size(); ++i) {
    if (predictions[i].logits.empty()) continue;
    const std::string split = fold ? fmt::format(",{}", app::role_name(fold->roles[i])) : "";
    rows.push_back(
        {data.bags[i], predictions[i], split, familiarity.empty() ? "" : familiarity.at(i).oddity});
  }
  write_prediction_rows(path, data, fold ? ",split" : "", rows);
}

void write_predictions(const std::filesystem::path& path, const Dataset& data, const CvResult& result) {
  const Splits splits = result.splits();
  std::vector<PredictionRow> rows;
  for (std::size_t r = 0; r < result.repeats.size(); ++r) {
    for (std::size_t i = 0; i < data.bags.size(); ++i) {
      if (const int fold = result.repeats[r].folds[i]; fold >= 0)
        rows.push_back({data.bags[i], result.repeats[r].predictions[i],
                        fmt::format(",{},{}", r + 1, csv_cell(splits[r][fold].name))});
    }
  }
  write_prediction_rows(path, data, ",repeat,fold", rows);
}

void write_attention(const std::filesystem::path& path, const Dataset& data,
                     const std::vector<Prediction>& predictions, bool with_file_names) {
  const Specimens bags = data.specimens();
  const bool placed = any_of(bags, [](const Details& bag) { return bag.coordinates.defined(); });
  const bool named =
      with_file_names && any_of(bags, [](const Details& bag) { return !bag.instance_names.empty(); });
  const bool joined = any_of(bags, [](const Details& bag) { return !bag.parts.empty(); });
  io::AtomicFile file(path);
  file.write(fmt::format("bag,instance,weight,contribution{}{}{}\n", placed ? ",x,y" : "",
                         named ? ",file" : "", joined ? ",slide,tile" : ""));
  for (std::size_t i = 0; i < bags.size(); ++i) {
    if (predictions.at(i).logits.empty()) continue;
    const Specimen& bag = bags[i];
    const std::string id = csv_cell(bag.id);
    for (const app::Slide& slide : app::slides_of(bag)) {
      for (Index k = slide.begin; k < slide.end; ++k) {
        std::string row = fmt::format("{},{}{}{}", id, k, instance_cell(predictions[i].weights, k),
                                      instance_cell(predictions[i].contributions, k));
        if (placed) row += place_cells(bag.coordinates, k);
        if (named) row += "," + (bag.instance_names.empty() ? "" : csv_cell(bag.instance_names[k]));
        if (joined) row += fmt::format(",{},{}", csv_cell(slide.id), k - slide.begin);
        file.write(row + "\n");
      }
    }
  }
  file.commit();
}

void write_embeddings(const std::filesystem::path& path, const Bags& bags,
                      const std::vector<Prediction>& predictions, const std::vector<std::string>& folds) {
  Index width = 0;  // the folds of a cross-validation may have chosen models of different widths
  for (const Prediction& one : predictions)
    width = std::max(width, one.embedding.defined() ? one.embedding.count() : 0);
  require(width > 0, "write_embeddings: the predictions have no embeddings");
  io::AtomicFile file(path);
  file.write("bag");
  for (Index e = 1; e <= width; ++e) file.write(fmt::format(",e{}", e));
  if (!folds.empty()) file.write(",fold");
  for (std::size_t i = 0; i < bags.size(); ++i) {
    const Tensor& embedding = predictions.at(i).embedding;
    if (!embedding.defined()) continue;
    file.write("\n" + csv_cell(bags[i].id));
    for (Index e = 0; e < width; ++e) file.write(e < embedding.count() ? instance_cell(embedding, e) : ",");
    if (!folds.empty()) file.write("," + csv_cell(folds.at(i)));
  }
  file.write("\n");
  file.commit();
}

void write_history(const std::filesystem::path& path, const History& history) {
  write_epochs(path, {{.repeat = 0, .fold = {}, .history = history}}, false);
}

void write_history(const std::filesystem::path& path, const CvResult& result) {
  write_epochs(path, result.parts, true);
}

}  // namespace milgrad
