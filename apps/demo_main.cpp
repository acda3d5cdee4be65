// The demo alone, which builds without the readers of users' files.
#include <milgrad/apps/cli/flags.hpp>

int main(int argc, char** argv) {
  return milgrad::app::run_one_of(milgrad::app::demo_commands(), argc, argv);
}
