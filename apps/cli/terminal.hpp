// Progress and warnings go to stderr: as a bar on a terminal, and as plain lines elsewhere.
#pragma once

#include <chrono>

#include <milgrad/apps/study/report/html.hpp>

namespace milgrad::app {

/// Control characters, those that turn the writing's direction, and stray bytes are replaced, so that an id
/// cannot steer the terminal.
std::string printable(std::string_view text);

void inform(const std::string& line);
void warn(const std::string& line);

class Progress {
 public:
  ~Progress();
  /// Redraws the bar, ten times a second at most. Off a terminal, it prints nothing.
  void show(double share_done);
  /// A line off a terminal, and the bar's caption on one.
  void announce(const std::string& caption, double share_done);
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now(), drawn_;
  std::string caption_;
};

/// The rows as lines, with their cells in columns.
std::string aligned(const std::vector<std::vector<std::string>>& rows);

/// A bag of grey images with values from 0 to 255, in Braille dots, with each one's name and weight.
std::string draw_bag(const Specimen& bag, const Prediction& prediction);

}  // namespace milgrad::app
