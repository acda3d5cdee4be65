#include <milgrad/apps/cli/run_command.hpp>

int main(int argc, char** argv) { return milgrad::run_command(argc, argv); }
