#include <milgrad/apps/study/runs/migrations.hpp>

#include <bit>
#include <regex>

#include <milgrad/apps/study/runs/own_files.hpp>

namespace milgrad::app {
namespace {

/// Of the data, in a run.json of format 1 or 2. It is FNV-1a, a word at a time.
std::string first_fingerprint(const Bags& bags) {
  constexpr std::uint64_t basis = 0xcbf29ce484222325, prime = 0x100000001b3;
  std::uint64_t all = basis;
  const auto add = [&](const std::string& text) {
    for (const unsigned char letter : text) all = (all ^ letter) * prime;
    all = (all ^ text.size()) * prime;
  };
  for (const Bag& bag : bags) {
    std::uint64_t numbers = basis;
    for_each_chunk(bag, [&](const Tensor& chunk) {
      const Tensor x = chunk.contiguous();
      for (const float value : std::span(x.data<float>(), x.count()))
        numbers = (numbers ^ std::bit_cast<std::uint32_t>(value)) * prime;
    });
    add(fmt::format("{} {} {} {} {}", bag.id, bag.group, bag.label, bag.shape, numbers));
    if (!bag.target.empty()) add(fmt::format("{}", fmt::join(bag.target, " ")));
  }
  return in_hex(all);
}

/// Of the data, in a part or a checkpoint of format 2.
std::string second_fingerprint(const Bags& bags) {
  std::vector<std::uint64_t> hashes;
  for (const Bag& bag : bags) {
    std::uint64_t hash = hash_bytes(fmt::format("{} {} {} {}", bag.group, bag.label, bag.target, bag.shape));
    for_each_chunk(bag, [&](const Tensor& chunk) { hash = hash_numbers(chunk, hash); });
    hashes.push_back(hash);
  }
  return in_hex(hash_bytes(fmt::format("{}", hashes)));
}

/// The same in format 3.
std::string third_fingerprint(const Bags& bags) {
  std::string all;
  for (const Bag& bag : summarised(bags))
    all += fmt::format("{} {} {} {} {};", bag.group, bag.label, bag.target, bag.shape, summary_of(bag).hash);
  return in_hex(hash_bytes(all));
}

/// What the first stored part or checkpoint says that it was made from; empty in format 1, or if there is
/// none.
std::string made_from(const std::filesystem::path& folder) {
  for (const std::string& name : files_of_older_run(folder)) {
    if (name == "checkpoint.safetensors" || name.starts_with("milgrad-parts/"))
      return load_safetensors(folder / name).metadata["made_from"];
  }
  return "";
}

/// Older versions gave a bag its patient as a group even where that tied no two bags.
Bags with_lone_groups(const Dataset& data, Bags bags) {
  for (Bag& bag : bags) {
    if (bag.group.empty()) bag.group = lower_case(data.about(bag).patient);
  }
  return bags;
}

/// The id that its folds' models have. Before format 3 they had none.
std::string id_of_older_run(const std::filesystem::path& folder) {
  for (const std::string& name : files_of_older_run(folder)) {
    if (name.starts_with("fold-models/")) return load_trained(folder / name).origin.run;
  }
  return "";
}

/// A part of format 2 describes its run in rows of words. A recipe's row starts with its network, as JSON.
Json settings_of_second_format(Json facts) {
  const std::map<std::string, std::string> names_in_row = {
      {"number of epochs", "epochs - patience"},
      {"optimiser", "optimizer momentum"},
      {"learning rate", "lr cosine_schedule"},
      {"weight decay", "weight_decay"},
      {"batch size", "batch_size"},
      {"loss", "task class_weights label_smoothing"},
      {"validation", "validation"},
      {"averaging", "averaging"},
      {"augmentation",
       "distortion/degrees distortion/scale distortion/shear distortion/shift redraw_negatives "
       "max_instances"},
      {"scaling", "normalize robust_scaling quartile_scaling"},
      {"gradient clipping", "clip_norm"},
      {"seed", "seed"},
      {"recipe", "network members calibrate wanted_sensitivity"}};
  if (facts.value("optimiser", "").starts_with("its own")) facts.erase("optimiser");
  Json settings = {{"data_fingerprint", facts.value("data", "")}};
  for (const auto& [row, names] : names_in_row) {
    std::istringstream keys(names), words(facts.value(row, ""));
    for (std::string key, word; keys >> key && words >> word;) {
      word = word.substr(0, key == "network" ? word.size() : word.find_first_of(",{"));
      settings[Json::json_pointer("/" + key)] = Json::accept(word) ? Json::parse(word) : Json(word);
    }
  }
  settings.update(settings.value("network", Json::object()));
  if (facts.contains("folds")) settings["splits_fingerprint"] = facts["folds"];
  return settings;
}

}  // namespace

void upgrade_model_file(Safetensors& file) {
  file.metadata.insert({{"task", "classification"},
                        {"members", "[]"},
                        {"imaging", "{}"},
                        {"provenance", "{}"},
                        {"origin", "{}"},
                        {"schema", "{}"},
                        {"encoder", "{}"}});
  const int version = std::stoi(file.metadata["format_version"]);
  if (version >= 4) return;

  Json imaging;
  Imaging::of_older_models().fields([&](const char* name, const auto& value) { imaging[name] = value; });
  imaging.update(Json::parse(file.metadata["imaging"]));
  file.metadata["imaging"] = imaging.dump();
  Json known = Json::parse(file.metadata["provenance"]);
  known.update({{"least_rms", known.value("quietest", 0.0)}, {"greatest_rms", known.value("loudest", 0.0)}});
  file.metadata["provenance"] = known.dump();
  if (version > 1) return;

  const Json scaling = Json::parse(file.metadata["normalization"]);
  if (scaling.is_null()) return;
  const Index count = std::ssize(scaling.at("mean"));
  const bool has_features = Json::parse(file.metadata["architecture"]).at("input").size() == 1;
  for (const std::string part : {"mean", "deviation"})
    file.tensors["normalization." + part] = Tensor::from(has_features ? Shape{count} : Shape{count, 1, 1},
                                                         scaling.at(part).get<std::vector<double>>());
}

void upgrade_run(Json& run, const std::filesystem::path& folder) {
  if (run["format_version"] >= 4) return;
  run["began_in"] = run["format_version"];
  run["id"] = id_of_older_run(folder);
  if (!run["settings"].contains("recipe")) return;
  Json settings = {
      {"encoder", "lenet"},       {"members", 1},
      {"calibrate", false},       {"wanted_sensitivity", 0},
      {"inner_folds", 5},         {"holds_probabilities", false},
      {"task", "classification"}, {"max_instances", 0},
      {"clip_norm", 0},           {"normalize", run["settings"].value("init_checksum", Json()).is_null()}};
  if (run["command"] != "mnist") settings["splits_fingerprint"] = nullptr;
  settings.update(run["settings"]);
  if (settings["task"] != "classification") settings["calibrate"] = false;  // a blend had it for any task
  run["settings"] = settings;
}

Settings changed_defaults(const Json& run) {
  Settings defaults;
  if (!run.contains("began_in")) return defaults;
  const Json flat = run["settings"].flatten();
  for (const std::string name :
       {"recipe", "encoder", "epochs", "max_instances", "class_weights", "calibrate", "inner_folds",
        "holds_probabilities", "distortion/degrees", "distortion/scale", "distortion/shear"}) {
    const Json value = flat.value("/" + name, Json());
    if (!value.is_null()) defaults[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  const Json candidates = run["settings"].value("candidates", Json::object());
  for (const auto& candidate : candidates.items()) defaults["candidates"] += candidate.key() + "|";
  return defaults;
}

Imaging older_imaging(const Json& run, Imaging imaging) {
  const Imaging older = Imaging::of_older_models();
  imaging.stretch = imaging.stretch || run["settings"].value("stretch", older.stretch);
  imaging.drops_white_tiles = older.drops_white_tiles;
  imaging.as_stored = older.as_stored;
  return imaging;
}

/// The fingerprint in run.json was taken before any bags were tied or joined, and that in a part after.
bool has_same_data(const Json& run, const std::filesystem::path& folder, const RunIdentity& own) {
  const std::string stored = run["settings"]["data_fingerprint"], described = made_from(folder);
  const Bags& trained = own.training.empty() ? own.data->bags : own.training;
  const bool is_third = run["began_in"] == 3;
  const auto is_described = [&](const Bags& bags) {
    return described.find(is_third ? third_fingerprint(bags) : second_fingerprint(bags)) != std::string::npos;
  };
  if (!described.empty()) return is_described(trained) || is_described(with_lone_groups(*own.data, trained));
  return stored == own.settings["data_fingerprint"].get<std::string>() ||
         stored == first_fingerprint(own.data->bags) ||
         stored == first_fingerprint(with_lone_groups(*own.data, own.data->bags));
}

void convert_older_jobs(const std::filesystem::path& folder) {
  if (std::filesystem::exists(folder / "run.json")) return;
  Json settings;
  int version = 0;
  for (int job = 1; std::filesystem::exists(folder / fmt::format("{}.safetensors", job)); ++job) {
    const std::string name = fmt::format("{}.safetensors", job);
    std::map<std::string, std::string> part = load_safetensors(folder / name).metadata;
    if (part["milgrad"] != "part" || !is_one_of(part["format_version"], "2 3") || part["made_from"].empty())
      break;
    version = std::stoi(part["format_version"]);
    settings = Json::parse(part["made_from"]);
    if (version == 2) settings = settings_of_second_format(settings);
    std::filesystem::create_directory(folder / "milgrad-parts");
    std::filesystem::rename(folder / name, folder / "milgrad-parts" / name);
  }
  if (settings.is_null()) return;
  const char* command = settings.contains("splits_fingerprint") ? "cv" : "train";
  io::write_file(folder / "run.json",
                 as_text({{"format_version", version}, {"command", command}, {"settings", settings}}));
}

std::set<std::string> files_of_older_run(const std::filesystem::path& folder) {
  const std::regex written(
      R"((run|metrics)\.json|(model|checkpoint)\.safetensors|(report|graph)\.html|)"
      R"((predictions|attention|history|results|splits|embeddings)\.csv|(milgrad-parts|fold-models)/\d+\.safetensors|)"
      R"(report-charts/(loss|accuracy|attention|roc|reliability|scatter|kaplan-meier|comparison|length-\d+)\.svg)");
  const std::set<std::string> all = files_below(folder);
  std::set<std::string> names;
  for (const std::string& name : all) {
    std::filesystem::path path = name;
    const bool is_heat_map =
        path.parent_path() == "heatmaps" && is_one_of(path.extension().string(), ".png .geojson") &&
        all.contains(path.replace_extension(".png")) && all.contains(path.replace_extension(".geojson"));
    if (is_heat_map || std::regex_match(name, written)) names.insert(name);
  }
  return names;
}

}  // namespace milgrad::app
