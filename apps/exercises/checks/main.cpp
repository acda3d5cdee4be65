// Checks the exercises whose numbers are its arguments. The last is the one that the reader is working on.
// The script `run` compiles it after the headers of those checks.
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "check.hpp"

namespace {

void say(const char* words) {
  if (write(STDOUT_FILENO, words, std::strlen(words)) < 0) _exit(1);
}

void explain_signal(int signal) {
  say("FAILED  ");
  say(course::current_case.c_str());
  say(signal == SIGXCPU ? "\n        Your code ran for too long. It may be in a loop that never ends."
                        : "\n        Your code crashed: it ran out of stack, or used a pointer or an index "
                          "that is not valid.");
  say("\nHint:   ");
  say(course::current_hint.c_str());
  say("\n");
  _exit(1);
}

/// The handler has a stack of its own, since the usual crash here is that the program's stack is full.
void explain_crashes() {
  static char spare[1 << 17];
  stack_t stack = {};
  stack.ss_sp = spare;
  stack.ss_size = sizeof spare;
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_handler = explain_signal;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP, SIGXCPU})
    sigaction(signal, &action, nullptr);
}

}  // namespace

int main(int count, char** arguments) {
  explain_crashes();
  // A new destructor that crashes would crash the earlier checks too, whose hints are about other things.
  course::quiet = true;
  if (count > 2) course::verdict(course::exercises.at(std::stoi(arguments[count - 1])));
  for (int i = 1; i < count; ++i) {
    course::quiet = i + 1 < count;
    const std::string failure = course::verdict(course::exercises.at(std::stoi(arguments[i])));
    if (failure.empty()) continue;
    if (course::quiet)
      std::printf(
          "This builds on exercise %s, which does not pass. If it did before, look at your changes since.\n"
          "To take the solutions of all the earlier ones, run ./run exercise %s jump\n",
          arguments[i], arguments[count - 1]);
    std::printf("%s", failure.c_str());
    return 1;
  }
  std::printf("Solved.\n");
  return 0;
}
