#include <milgrad/apps/study/calibration.hpp>

#include <numeric>

namespace milgrad {
namespace {

/// The positions of each positive patient's positive bags.
std::vector<std::vector<Index>> positive_patients(const Bags& bags) {
  std::vector<std::vector<Index>> patients = groups_of(bags);
  for (std::vector<Index>& own : patients) std::erase_if(own, [&](Index i) { return bags[i].label != 1; });
  std::erase(patients, std::vector<Index>());
  return patients;
}

/// A new positive patient is equally likely to fall in any of the n + 1 gaps between n known ones.
double gaps_to_spare(double sensitivity, std::size_t patients) {
  return (1 - sensitivity) * double(patients + 1) + 1e-9;
}

}  // namespace

/// Each patient counts once, and shares that among their bags.
double app::threshold_for(double sensitivity, const Bags& bags, const Tensor& logits) {
  const auto patients = positive_patients(bags);
  require(!patients.empty(), "a sensitivity needs positive bags among the training bags");
  std::multimap<double, double> weight_at;
  for (const std::vector<Index>& own : patients) {
    for (const Index i : own) weight_at.emplace(logits.at({i, 0}), 1 / double(own.size()));
  }
  double threshold = weight_at.begin()->first, spare = gaps_to_spare(sensitivity, patients.size());
  for (const auto& [logit, weight] : weight_at) {
    spare -= weight;
    if (spare >= 0) threshold = logit;
  }
  return threshold;
}

std::string too_few_for_sensitivity(const Bags& bags, double sensitivity) {
  const std::size_t count = positive_patients(bags).size();
  if (gaps_to_spare(sensitivity, count) >= 1) return "";
  return fmt::format(
      "There are too few positive patients ({}) to promise a sensitivity of {}. The threshold is the lowest "
      "of their scores, which promises {:.2f}.",
      count, sensitivity, double(count) / double(count + 1));
}

/// The slope stays positive, so no ranking is turned round. A weak prior keeps it finite where the classes do
/// not overlap: its logarithm is a standard normal.
Calibration app::fit_slope(const Objective& objective, const Bags& bags, const Tensor& logits) {
  const Tensor centre = mean(logits, 0), centred = logits - centre;
  const double spread = std::max(1.0, std::sqrt(mean(centred * centred).item()));
  const Variable log_slope = parameter(Tensor::zeros({}, DType::float64));
  const Variable offsets = parameter(Tensor::zeros(centre.shape(), DType::float64));
  app::minimise({log_slope, offsets}, 0.2, 200, [&] {
    return objective.loss(exp(log_slope) * (centred / spread) + offsets, bags).trained +
           log_slope * log_slope / (2 * double(bags.size()));
  });

  Calibration calibration{std::exp(log_slope.item()) / spread};
  calibration.intercepts = (offsets.value() - calibration.slope * centre).to_vector();
  return calibration;
}

Calibration fit_calibration(const Bags& bags, const std::vector<Prediction>& predictions,
                            double sensitivity) {
  const Tensor logits = logits_of(predictions);
  require(sensitivity == 0 || (logits.size(1) == 1 && sensitivity > 0 && sensitivity <= 1),
          "a sensitivity is for two classes, and lies between 0 and 1");
  Calibration calibration =
      app::fit_slope(Classification().objective(bags, logits.size(1), {}), bags, logits);
  if (sensitivity > 0)
    calibration.threshold = app::threshold_for(sensitivity, bags, app::calibrated(logits, calibration));
  return calibration;
}

/// However well n bags are told apart, they give no chance below 1 / (n + 2): Laplace's rule of succession.
Calibration app::keeping_decisions(Calibration calibration, const Tensor& logits) {
  const bool are_two = logits.size(1) == 1;
  const Tensor odds = calibrated(logits, calibration), seen = are_two ? sigmoid(odds) : softmax(odds, 1);
  const double floor = 1 / double(logits.size(0) + 2), share = 1 / double(logits.size(1));
  calibration.range = {std::clamp(min(seen).item(), floor * share, 1 - floor),
                       std::clamp(max(seen).item(), floor, 1 - floor)};
  if (are_two) calibration.threshold = calibration.intercepts[0];
  return calibration;
}

Calibration app::mean_of_calibrations(const std::vector<Calibration>& all) {
  const auto mean_of = [&](const auto& part) {
    double total = 0;
    for (const Calibration& one : all) total += std::invoke(part, one);
    return total / double(all.size());
  };
  if (!std::ranges::all_of(all, [](const Calibration& one) { return one.range.has_value(); }))
    return {.threshold = mean_of(&Calibration::threshold)};
  Calibration mean{mean_of(&Calibration::slope)};
  for (std::size_t c = 0; c < all[0].intercepts.size(); ++c)
    mean.intercepts.push_back(mean_of([c](const Calibration& one) { return one.intercepts.at(c); }));
  const double raw_threshold =
      mean_of([](const Calibration& one) { return (one.threshold - one.intercepts[0]) / one.slope; });
  if (mean.intercepts.size() == 1) mean.threshold = mean.slope * raw_threshold + mean.intercepts[0];
  mean.range = {mean_of([](const Calibration& one) { return one.range->least; }),
                mean_of([](const Calibration& one) { return one.range->greatest; })};
  return mean;
}

std::vector<Prediction> app::as_predictions(const Tensor& logits) {
  std::vector<Prediction> predictions(logits.size(0));
  for (Index i = 0; i < logits.size(0); ++i) predictions[i].logits = slice(logits, 0, i, i + 1).to_vector();
  return predictions;
}

Tensor app::calibrated(const Tensor& logits, const Calibration& calibration) {
  Tensor scaled = calibration.slope * logits.to(DType::float64);
  if (calibration.intercepts.empty()) return scaled;
  return scaled + Tensor::from({logits.size(1)}, calibration.intercepts, DType::float64);
}

/// Picking the best of a few noisy figures is itself noisy. So a candidate loses its share only as far as the
/// bags show it to be worse than the best: exp(-z^2 / 4), where z is the gap over its paired standard error.
std::vector<double> app::blend_shares(const Objective& objective, const Bags& bags,
                                      const std::vector<Tensor>& logits, const std::vector<double>& priors) {
  std::vector<Tensor> losses;
  for (const Tensor& candidate : logits) {
    const std::vector<Prediction> predictions = as_predictions(candidate);
    std::vector<double> own(bags.size());
    for (std::size_t i = 0; i < bags.size(); ++i) own[i] = objective.loss_of({bags[i]}, {predictions[i]});
    losses.push_back(Tensor::from({std::ssize(own)}, own, DType::float64));
  }
  const Tensor best =
      std::ranges::min(losses, [](const Tensor& a, const Tensor& b) { return sum(a - b).item() < 0; });
  std::vector<double> shares;
  for (const Tensor& own : losses) {
    const Tensor gap = own - best, centred = gap - mean(gap);
    const double z_squared = std::pow(sum(gap).item(), 2) / (sum(centred * centred).item() + 1e-12);
    const double share = std::exp(-z_squared / 4);
    shares.push_back(share < 0.02 ? 0 : share * priors[shares.size()]);
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

void app::minimise(const std::vector<Variable>& parameters, double rate, int steps,
                   const std::function<Variable()>& loss) {
  Adam adam(parameters, {.beta1 = 0.8, .beta2 = 0.9});
  for (int step = 0; step < steps; ++step) {
    adam.learning_rate = rate * std::pow(1 - double(step) / steps, 2);
    adam.zero_grad();
    loss().backward();
    adam.step();
  }
}

}  // namespace milgrad
