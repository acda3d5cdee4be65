// What the checks of all exercises share. It needs the standard library alone.
#pragma once

#include <array>
#include <cmath>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace course {

/// Ends the checks at the first case that fails. It is no std::exception, so a reader's code lets it pass.
struct Failure {
  std::string numbers, hint;
};

/// The case that is running, for the message if it fails, crashes or never ends.
inline std::string current_case, current_hint;
/// While earlier exercises are checked again, the cases that pass are not listed.
inline bool quiet = false;

[[noreturn]] inline void fail(const std::string& numbers, const std::string& hint = "") {
  throw Failure{numbers, hint.empty() ? current_hint : hint};
}

inline void check(const std::string& name, const std::string& hint, const std::function<void()>& body) {
  current_case = name;
  current_hint = hint;
  try {
    body();
  } catch (const std::exception& error) {
    const std::string what = error.what();
    if (what.starts_with("not written yet")) fail(what, "Replace that call of todo with your code.");
    fail("Your code threw: " + what);
  }
  if (!quiet) std::printf("ok      %s\n", name.c_str());
  std::fflush(stdout);
}

inline std::string text(double number, int digits = 6) {
  char letters[32];
  std::snprintf(letters, sizeof letters, "%.*g", digits, number + 0.0);
  return std::isnan(number) ? "NaN" : letters;
}

using Numbers = std::vector<double>;

/// With `cols`, the numbers are shown as the rows of a matrix.
inline std::string text(const Numbers& numbers, int digits = 6, std::size_t cols = 0) {
  std::string list;
  for (std::size_t i = 0; i < numbers.size(); ++i)
    list += (i == 0 ? "" : cols > 0 && i % cols == 0 ? "], [" : ", ") + text(numbers[i], digits);
  return cols > 0 ? "[[" + list + "]]" : numbers.size() == 1 ? list : "[" + list + "]";
}

inline bool close(const Numbers& got, const Numbers& right, double tolerance = 1e-12) {
  bool same = got.size() == right.size();
  for (std::size_t i = 0; same && i < got.size(); ++i)
    same = std::abs(got[i] - right[i]) <= tolerance * (1 + std::abs(right[i]));
  return same;
}

/// A wrong result that tells what went wrong.
struct Mistake {
  Numbers result;
  const char* hint;
};
using Mistakes = std::vector<Mistake>;

inline void expect(const std::string& what, const Numbers& got, const Numbers& right,
                   const Mistakes& mistakes = {}, double tolerance = 1e-12, std::size_t cols = 0) {
  if (close(got, right, tolerance)) return;
  const int digits = close(got, right, 1e-5) ? 15 : 6;
  const std::string numbers =
      what + " is " + text(got, digits, cols) + ", but should be " + text(right, digits, cols) + ".";
  for (const Mistake& mistake : mistakes) {
    if (close(got, mistake.result, 1e-6)) fail(numbers, mistake.hint);
  }
  fail(numbers);
}

template <class Exception>
void expect_refusal(const std::string& what, const std::function<void()>& body) {
  try {
    body();
  } catch (const Exception&) {
    return;
  }
  fail(what + " gave a result, but should throw.");
}

/// Gives the same numbers with every compiler, which the distributions of <random> do not.
class Random {
 public:
  explicit Random(unsigned seed) : state_(seed) {}
  double between(double low, double high) {
    state_ = state_ * 6364136223846793005ULL + 1442695040888963407ULL;
    return low + (high - low) * std::ldexp(static_cast<double>(state_ >> 11), -53);
  }
  int below(int count) { return static_cast<int>(between(0, count)); }
  Numbers numbers(int count, double size = 1) {
    Numbers drawn(count);
    for (double& number : drawn) number = between(-size, size);
    return drawn;
  }

 private:
  unsigned long long state_;
};

/// The checks that are part of this program, by their exercise's number.
inline std::array<void (*)(), 18> exercises = {};

inline bool add_exercise(int number, void (*checks)()) {
  exercises.at(number) = checks;
  return true;
}

/// Runs one exercise's checks. Returns what to tell the reader, or nothing if they all pass.
inline std::string verdict(const std::function<void()>& checks) {
  try {
    checks();
  } catch (const Failure& failure) {
    return "FAILED  " + current_case + "\n        " + failure.numbers + "\nHint:   " + failure.hint + "\n";
  }
  return "";
}

}  // namespace course
