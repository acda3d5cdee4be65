// The names in a run's folder.
#pragma once

#include <milgrad/apps/study/runs/identity.hpp>

namespace milgrad::app {

inline std::string name_of_part(Index job) { return fmt::format("milgrad-parts/{}.safetensors", job + 1); }

inline std::string name_of_model(Index fold) {
  return fold == 0 ? "model.safetensors" : fmt::format("fold-models/{}.safetensors", fold);
}

/// It goes by the run's id, so a model that is copied in from elsewhere finds none.
inline std::string name_of_seen(const Origin& origin) {
  return fmt::format("milgrad-seen/{}.json", in_hex(hash_bytes(origin.run, origin.fold)));
}

inline Json read_json(const std::filesystem::path& file) {
  return std::filesystem::exists(file) ? Json::parse(io::open_file(file), nullptr, false) : Json();
}

inline bool is_run(const Json& run) {
  return run.is_object() && run.value("format_version", Json()).is_number_integer() &&
         run.contains("command") && run.value("settings", Json()).is_object();
}

}  // namespace milgrad::app
