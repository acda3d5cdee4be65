// Progress and warnings go to stderr: as a bar on a terminal, and as plain lines elsewhere.
#pragma once

#include <chrono>

#include <milgrad/apps/study/report/outputs.hpp>

namespace milgrad::app {

void inform(const std::string& line);
void warn(const std::string& line);
void print(const Shown& shown, bool as_json);

class Progress {
 public:
  /// Redraws the bar, ten times a second at most. Long work says once, and early, how long it will take.
  void show(double share_done);
  /// A line off a terminal, and the bar's caption on one.
  void announce(const std::string& caption);
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  void estimate(double share_done);

  Clock::time_point start_ = Clock::now(), drawn_;
  std::string caption_;
  /// When the work was first seen, and how much was done then.
  std::optional<std::pair<double, double>> first_seen_;
  bool has_estimated_ = false;
};

/// Lets training show its steps, its epochs and its warnings.
void show_progress_of(TrainOptions& training);
/// For a download.
std::function<void(const std::string& file, double share_done)> download_progress();

}  // namespace milgrad::app
