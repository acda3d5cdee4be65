#include <milgrad/apps/study/calibration.hpp>

#include <numeric>

namespace milgrad {
namespace {

/// The positions of each positive patient's positive bags.
std::vector<std::vector<Index>> positive_patients(const Bags& bags) {
  Bags by_patient(bags.size());
  for (std::size_t i = 0; i < bags.size(); ++i) by_patient[i].group = bags[i].group;
  std::vector<std::vector<Index>> patients = groups_of(by_patient);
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
double detail::threshold_for(double sensitivity, const Bags& bags,
                             const std::vector<Prediction>& predictions) {
  const auto patients = positive_patients(bags);
  require(!patients.empty(), "a sensitivity needs positive bags among the training bags");
  std::multimap<double, double> weight_at;
  for (const std::vector<Index>& own : patients) {
    for (const Index i : own) weight_at.emplace(predictions[i].logits[0], 1 / double(own.size()));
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
Calibration fit_calibration(const Bags& bags, const std::vector<Prediction>& predictions,
                            double sensitivity) {
  const Tensor logits = logits_of(predictions), centre = mean(logits, 0), centred = logits - centre;
  require(sensitivity == 0 || (logits.size(1) == 1 && sensitivity > 0 && sensitivity <= 1),
          "a sensitivity is for two classes, and lies between 0 and 1");
  const Objective objective = Classification().objective(bags, logits.size(1), {});
  const double spread = std::max(1.0, std::sqrt(mean(centred * centred).item()));
  const Variable log_slope = parameter(Tensor::zeros({}, DType::float64));
  const Variable offsets = parameter(Tensor::zeros(centre.shape(), DType::float64));
  detail::minimise({log_slope, offsets}, 0.2, 200, [&] {
    return objective.loss(exp(log_slope) * (centred / spread) + offsets, bags).trained +
           log_slope * log_slope / (2 * double(bags.size()));
  });

  Calibration calibration{std::exp(log_slope.item()) / spread};
  calibration.intercepts = (offsets.value() - calibration.slope * centre).to_vector();
  if (sensitivity > 0)
    calibration.threshold =
        detail::threshold_for(sensitivity, bags, detail::calibrated(predictions, calibration));
  return calibration;
}

std::vector<Prediction> detail::as_predictions(const Tensor& logits) {
  std::vector<Prediction> predictions(logits.size(0));
  for (Index i = 0; i < logits.size(0); ++i) predictions[i].logits = slice(logits, 0, i, i + 1).to_vector();
  return predictions;
}

std::vector<Prediction> detail::calibrated(const std::vector<Prediction>& predictions,
                                           const Calibration& calibration) {
  return as_predictions(calibrated(Output{logits_of(predictions)}, calibration).logits.value());
}

/// Picking the best of a few noisy figures is itself noisy. So a candidate loses its share only as far as the
/// bags show it to be worse than the best: exp(-z^2 / 4), where z is the gap over its paired standard error.
std::vector<double> detail::blend_shares(const Objective& objective, const Bags& bags,
                                         const std::vector<std::vector<Prediction>>& candidates) {
  std::vector<Tensor> losses;
  for (const std::vector<Prediction>& predictions : candidates) {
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
    shares.push_back(share < 0.02 ? 0 : share);
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

void detail::minimise(const std::vector<Variable>& parameters, double rate, int steps,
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
