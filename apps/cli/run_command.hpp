#pragma once

namespace milgrad {

/// The `milgrad` command, with every model that has been registered. It returns the exit status.
int run_command(int argc, const char* const* argv);

}  // namespace milgrad
