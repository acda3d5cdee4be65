// The commands that read users' files.
#pragma once

#include <milgrad/apps/cli/flags.hpp>
#include <milgrad/apps/cli/terminal.hpp>

namespace milgrad::app {

/// DATA, and the flags that say how to read its files; and those, with the flags for its labels.
void file_flags(Parser& p, Flags& f);
void data_flags(Parser& p, Flags& f);

/// The flags' options, completed by the recipe and by a model that decides the task, the classes and the
/// columns.
ReadOptions read_options_for(const Flags& flags, const Settings& settings,
                             const std::optional<Trained<Model>>& model);
/// Tells what was found, and refuses data that cannot be used.
Cohort read_cohort(const Flags& flags, const ReadOptions& options);
/// The flags' plan, with the splits of any file.
Plan plan_for(const Flags& flags, Plan::Goal goal, Cohort& cohort);

/// `cv`, `train` and `predict`
Shown study_command(const Flags& flags);
Shown check_command(const Flags& flags);
Shown extract_command(const Flags& flags);
Shown export_command(const Flags& flags);

}  // namespace milgrad::app
