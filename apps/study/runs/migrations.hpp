// All that milgrad knows of older formats. Each is turned into today's as it is opened.
#pragma once

#include <milgrad/apps/study/runs/identity.hpp>

namespace milgrad::app {

/// Gives a model file the entries of today's format.
void upgrade_model_file(Safetensors& file);

/// Lays out as a run the jobs that a program, and not the command, stored in format 2 or 3. Those of format 1
/// do not say what they are of, so they are left alone.
void convert_older_jobs(const std::filesystem::path& folder);
/// Gives a run.json of an older format today's entries. The fingerprint of its data stays the older one.
void upgrade_run(Json& run, const std::filesystem::path& folder);
/// Of an upgraded run: those of its settings whose defaults have changed since it began.
Settings changed_defaults(const Json& run);
/// The same options, with those rules for images that an upgraded run had.
Imaging older_imaging(const Json& run, Imaging imaging);
/// Whether an upgraded run's data is that of `own`. It may take a pass over the data.
bool has_same_data(const Json& run, const std::filesystem::path& folder, const RunIdentity& own);
/// The files that a run wrote, in a folder that has no list of them.
std::set<std::string> files_of_older_run(const std::filesystem::path& folder);

}  // namespace milgrad::app
