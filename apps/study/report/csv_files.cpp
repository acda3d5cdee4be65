#include <milgrad/apps/study/report/csv_files.hpp>

#include <milgrad/apps/study/report/slides.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad {
namespace {

using app::csv_cell;

std::string number_cell(double value) { return std::isnan(value) ? "" : fmt::to_string(value); }

/// The standard deviation of what the members say.
double spread_of(const Task& task, const Prediction& prediction) {
  const Index count = prediction.members.size(0);
  std::vector<double> values(count);
  for (Index m = 0; m < count; ++m)
    values[m] = task.value(slice(prediction.members, 0, m, m + 1).to_vector(), prediction);
  double mean = 0, squares = 0;
  for (const double value : values) mean += value / double(count);
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / double(count - 1));
}

/// The rows of predictions.csv. What a command adds goes after the task's columns.
class PredictionTable {
 public:
  PredictionTable(const Dataset& data, const std::vector<Prediction>& predictions,
                  const std::string& added_columns)
      : task_(task_of(data)),
        has_patients_(std::any_of(data.bags.begin(), data.bags.end(),
                                  [](const Bag& bag) { return !bag.patient.empty(); })),
        has_members_(std::any_of(predictions.begin(), predictions.end(),
                                 [](const Prediction& one) { return one.members.defined(); })) {
    for (const std::string& name : task_->columns()) text += "," + csv_cell(name);
    text += added_columns + (has_patients_ ? ",patient" : "") + (has_members_ ? ",spread\n" : "\n");
  }

  void add(const Bag& bag, const Prediction& prediction, const std::string& added_cells) {
    if (prediction.logits.empty()) return;
    text += csv_cell(bag.id);
    for (const Task::Cell& cell : task_->row(bag, prediction))
      text += "," + (std::holds_alternative<double>(cell) ? number_cell(std::get<double>(cell))
                                                          : csv_cell(std::get<std::string>(cell)));
    text += added_cells;
    if (has_patients_) text += "," + csv_cell(bag.patient);
    if (has_members_) text += "," + number_cell(spread_of(*task_, prediction));
    text += "\n";
  }

  std::string text = "bag";

 private:
  std::shared_ptr<const Task> task_;
  bool has_patients_, has_members_;
};

std::string history_header(bool validated) {
  return fmt::format("epoch,lr,train_loss,train_accuracy{}",
                     validated ? ",validation_loss,validation_accuracy,validation_auc" : "");
}

std::string history_row(const Epoch& epoch, bool validated) {
  const Metrics v = epoch.validation.value_or(Metrics::from({}));
  return fmt::format("{},{},{},{}", epoch.number, epoch.learning_rate, epoch.loss,
                     number_cell(epoch.accuracy)) +
         (validated ? fmt::format(",{},{},{}", number_cell(v.loss), number_cell(v.accuracy),
                                  number_cell(v.auc.value_or(NAN)))
                    : "");
}

bool is_validated(const History& history) { return !history.epochs.empty() && history.epochs[0].validation; }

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
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

void write_predictions(const std::filesystem::path& path, const Dataset& data,
                       const std::vector<Prediction>& predictions, const std::optional<Fold>& fold) {
  PredictionTable table(data, predictions, fold ? ",split" : "");
  for (std::size_t i = 0; i < predictions.size(); ++i)
    table.add(data.bags[i], predictions[i],
              fold ? fmt::format(",{}", detail::role_name(fold->roles[i])) : "");
  detail::write_file(path, table.text);
}

void write_predictions(const std::filesystem::path& path, const Dataset& data, const CvResult& result) {
  PredictionTable table(data, result.first_predictions(), ",repeat,fold");
  const std::vector<std::vector<Fold>> splits = result.splits();
  for (std::size_t r = 0; r < result.repeats.size(); ++r) {
    const CvResult::Repeat& repeat = result.repeats[r];
    for (std::size_t i = 0; i < data.bags.size(); ++i) {
      if (repeat.folds[i] >= 0)
        table.add(data.bags[i], repeat.predictions[i],
                  fmt::format(",{},{}", r + 1, csv_cell(splits[r][repeat.folds[i]].name)));
    }
  }
  detail::write_file(path, table.text);
}

void write_attention(const std::filesystem::path& path, const Bags& bags,
                     const std::vector<Prediction>& predictions, bool with_file_names) {
  const bool placed =
      std::any_of(bags.begin(), bags.end(), [](const Bag& bag) { return bag.coordinates.defined(); });
  const bool named = with_file_names && std::any_of(bags.begin(), bags.end(), [](const Bag& bag) {
                       return !bag.instance_names.empty();
                     });
  const bool joined =
      std::any_of(bags.begin(), bags.end(), [](const Bag& bag) { return !bag.parts.empty(); });
  detail::AtomicFile file(path);
  file.write(fmt::format("bag,instance,weight,contribution{}{}{}\n", placed ? ",x,y" : "",
                         named ? ",file" : "", joined ? ",slide,tile" : ""));
  for (std::size_t i = 0; i < bags.size(); ++i) {
    if (predictions.at(i).logits.empty()) continue;
    const Bag& bag = bags[i];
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
                      const std::vector<Prediction>& predictions) {
  Index width = 0;  // the folds of a cross-validation may have chosen models of different widths
  for (const Prediction& one : predictions)
    width = std::max(width, one.embedding.defined() ? one.embedding.count() : 0);
  require(width > 0, "write_embeddings: the predictions have no embeddings");
  detail::AtomicFile file(path);
  file.write("bag");
  for (Index e = 1; e <= width; ++e) file.write(fmt::format(",e{}", e));
  for (std::size_t i = 0; i < bags.size(); ++i) {
    const Tensor& embedding = predictions.at(i).embedding;
    if (!embedding.defined()) continue;
    file.write("\n" + csv_cell(bags[i].id));
    for (Index e = 0; e < width; ++e) file.write(e < embedding.count() ? instance_cell(embedding, e) : ",");
  }
  file.write("\n");
  file.commit();
}

void write_history(const std::filesystem::path& path, const History& history) {
  std::string text = history_header(is_validated(history)) + "\n";
  for (const Epoch& epoch : history.epochs) text += history_row(epoch, is_validated(history)) + "\n";
  detail::write_file(path, text);
}

void write_history(const std::filesystem::path& path, const CvResult& result) {
  const bool validated = std::any_of(result.parts.begin(), result.parts.end(),
                                     [](const CvResult::Part& part) { return is_validated(part.history); });
  std::string text = history_header(validated) + ",repeat,fold\n";
  for (const CvResult::Part& part : result.parts) {
    for (const Epoch& epoch : part.history.epochs)
      text +=
          fmt::format("{},{},{}\n", history_row(epoch, validated), part.repeat + 1, csv_cell(part.fold.name));
  }
  detail::write_file(path, text);
}

}  // namespace milgrad
