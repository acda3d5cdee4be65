#include <milgrad/apps/cli/terminal.hpp>

#include <unistd.h>

#include <milgrad/apps/study/report/text.hpp>

namespace milgrad::app {
namespace {

const bool on_terminal = isatty(STDERR_FILENO) != 0;

}  // namespace

void inform(const std::string& line) {
  std::fputs(((on_terminal ? "\r\x1b[K" : "") + printable(line) + "\n").c_str(), stderr);
}

void warn(const std::string& line) { inform("warning: " + line); }

void print(const Shown& shown, bool as_json) {
  if (on_terminal) std::fputs("\r\x1b[K", stderr);
  for (const std::string& warning : shown.warnings) warn(warning);
  fmt::print("{}", as_json ? shown.json : printable(shown.text));
}

void Progress::estimate(double share_done) {
  constexpr double seconds_to_watch = 5;
  if (!first_seen_) first_seen_.emplace(seconds(), share_done);
  const double watched = seconds() - first_seen_->first, gained = share_done - first_seen_->second;
  if (has_estimated_ || watched < seconds_to_watch || gained <= 0) return;
  has_estimated_ = true;
  const double minutes = watched / gained * (1 - share_done) / 60;
  if (minutes >= 1)
    inform(fmt::format("note: at this rate, it will take about {} more",
                       counted(std::lround(minutes), "minute")));
}

void Progress::show(double share_done) {
  estimate(share_done);
  if (!on_terminal || Clock::now() - drawn_ < std::chrono::milliseconds(100)) return;
  drawn_ = Clock::now();
  fmt::print(stderr, "\r\x1b[K{:░<20} {:3.0f}% {:.53}", blocks(Index(share_done * 20)), 100 * share_done,
             printable(caption_));
}

void Progress::announce(const std::string& caption) {
  caption_ = caption;
  if (!on_terminal) inform(caption);
}

void show_progress_of(TrainOptions& training) {
  const auto progress = std::make_shared<Progress>();
  training.on_warning = warn;
  training.on_step = [progress](double done) { progress->show(done); };
  training.on_epoch = [progress, epochs = training.epochs](const Epoch& epoch) {
    const std::string validation =
        epoch.validation ? fmt::format("  validation loss {:.4f}", epoch.validation->loss) : "";
    const std::string accuracy =
        std::isnan(epoch.accuracy) ? "" : fmt::format("  accuracy {:.3f}", epoch.accuracy);
    progress->announce(fmt::format("epoch {}/{}  loss {:.4f}{}{}  {:.2f} s", epoch.number, epochs, epoch.loss,
                                   validation, accuracy, progress->seconds()));
  };
}

std::function<void(const std::string&, double)> download_progress() {
  return [progress = std::make_shared<Progress>(), current = std::string()](const std::string& file,
                                                                            double done) mutable {
    if (file != std::exchange(current, file)) progress->announce("downloading " + file);
    progress->show(done);
  };
}

}  // namespace milgrad::app
