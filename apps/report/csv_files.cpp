#include <milgrad/apps/report/csv_files.hpp>

#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {
namespace {

std::string predictions_header(const Dataset& data) {
  std::string header = "bag,label,predicted";
  for (const std::string& name : data.classes) header += "," + csv_cell("p_" + name);
  return header;
}

std::string predictions_row(const Dataset& data, const Bag& bag, const Prediction& prediction) {
  return fmt::format(
      "{},{},{},{}", csv_cell(bag.id), bag.label == Bag::unlabelled ? "" : csv_cell(data.classes[bag.label]),
      csv_cell(data.classes[prediction.predicted()]), fmt::join(prediction.probabilities(), ","));
}

}  // namespace

std::string csv_cell(std::string text) {
  const std::size_t first = text.find_first_not_of(' ');
  const bool is_signed_number = text.size() > 1 && (text[0] == '-' || text[0] == '+') &&
                                text.find_first_not_of("0123456789.", 1) == std::string::npos;
  if (first != std::string::npos &&
      std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos && !is_signed_number)
    text.insert(0, "'");
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

void write_predictions(const std::filesystem::path& path, const Dataset& data,
                       const std::vector<Prediction>& predictions) {
  std::string text = predictions_header(data) + "\n";
  for (std::size_t i = 0; i < predictions.size(); ++i)
    text += predictions_row(data, data.bags[i], predictions[i]) + "\n";
  detail::write_file(path, text);
}

void write_predictions(const std::filesystem::path& path, const Dataset& data, const CvResult& result) {
  std::string text = predictions_header(data) + ",repeat,fold\n";
  for (std::size_t r = 0; r < result.repeats.size(); ++r) {
    const CvResult::Repeat& repeat = result.repeats[r];
    for (std::size_t i = 0; i < data.bags.size(); ++i) {
      text += fmt::format("{},{},{}\n", predictions_row(data, data.bags[i], repeat.predictions[i]), r + 1,
                          repeat.folds[i] + 1);
    }
  }
  detail::write_file(path, text);
}

void write_attention(const std::filesystem::path& path, const Bags& bags,
                     const std::vector<Prediction>& predictions, bool with_file_names) {
  const bool placed =
      std::any_of(bags.begin(), bags.end(), [](const Bag& bag) { return bag.coordinates.defined(); });
  const bool named = with_file_names && std::any_of(bags.begin(), bags.end(), [](const Bag& bag) {
                       return !bag.instance_names.empty();
                     });
  detail::AtomicFile file(path);
  file.write(
      fmt::format("bag,instance,weight,contribution{}{}\n", placed ? ",x,y" : "", named ? ",file" : ""));
  for (std::size_t i = 0; i < bags.size(); ++i) {
    const Bag& bag = bags[i];
    const std::string id = csv_cell(bag.id);
    for (Index k = 0; k < bag.size(); ++k) {
      std::string row = fmt::format("{},{},{},{}", id, k, float(predictions[i].weights.at({k})),
                                    float(predictions[i].contributions.at({k})));
      if (placed)
        row += bag.coordinates.defined() ? fmt::format(",{},{}", float(bag.coordinates.at({k, 0})),
                                                       float(bag.coordinates.at({k, 1})))
                                         : ",,";
      if (named) row += "," + (bag.instance_names.empty() ? "" : csv_cell(bag.instance_names[k]));
      file.write(row + "\n");
    }
  }
  file.commit();
}

void write_history(const std::filesystem::path& path, const History& history) {
  const bool validated = history.epochs.front().validation.has_value();
  std::string text = fmt::format("epoch,lr,train_loss,train_accuracy{}\n",
                                 validated ? ",validation_loss,validation_accuracy,validation_auc" : "");
  for (const Epoch& epoch : history.epochs) {
    text += fmt::format("{},{},{},{}", epoch.number, epoch.learning_rate, epoch.loss, epoch.accuracy);
    if (const auto& v = epoch.validation)
      text += fmt::format(",{},{},{}", v->loss, v->accuracy, v->auc ? fmt::to_string(*v->auc) : "");
    text += "\n";
  }
  detail::write_file(path, text);
}

}  // namespace milgrad::app
