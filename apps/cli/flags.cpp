// The flags that several commands share.
#include <milgrad/apps/cli/flags.hpp>

#include <fmt/chrono.h>

#include <milgrad/apps/cli/terminal.hpp>

namespace milgrad::app {

void shard_flag(Parser& p, Flags& f) {
  p.flag("--shard", "I/N", "Run only share I of N, from 1; a last call without it joins them",
         [&f](const std::string& text) {
           const std::size_t slash = text.find('/');
           require(slash != std::string::npos, "--shard must be I/N, such as 2/4, not '{}'", text);
           f.out.shards = parse_in_range<int>("N in --shard I/N", text.substr(slash + 1), 1, 1'000'000);
           f.out.shard = parse_in_range<int>("I in --shard I/N", text.substr(0, slash), 1, f.out.shards);
         });
}

/// A flag for each setting that has a help.
void training_flags(Parser& p, Flags& f) {
  p.group = "Model and training";
  static Recipe scratch;  // a value is assigned to it, so that a wrong one is refused before any data is read
  for (const Setting& setting : settings_of(scratch)) {
    if (setting.help.empty()) continue;
    const std::string names =
        fmt::format("{}{}", OptionName{setting.name}, setting.name == "weight_decay" ? ",--reg" : "");
    const Setter set = [&f, setting](const std::string& text) {
      if (setting.name != "encoder") assign(setting, text);  // it may name a pretrained one
      f.settings[setting.name] = text;
    };
    if (setting.name == "encoder")
      p.flag(names, "NAME", fmt::format("{}. Built in: {}", setting.help, fmt::join(setting.choices, ", ")),
             set);
    else if (!setting.choices.empty())
      p.choice(names, setting.choices, setting.help, set);
    else if (std::holds_alternative<bool*>(setting.value))
      p.flag(names, "", setting.help, [set](const std::string&) { set("true"); });
    else
      p.flag(names, std::holds_alternative<double*>(setting.value) ? "X" : "N", setting.help, set);
  }
  p.flag("--no-calibrate", "", "Leave the probabilities as the model gives them",
         [&f](const std::string&) { f.settings["calibrate"] = "false"; });
  p.flag("--set", "NAME=VALUE", "A setting of your own model", [&f](const std::string& text) {
    const std::size_t sign = text.find('=');
    require(sign != std::string::npos, "--set takes NAME=VALUE, such as k=8, not '{}'", text);
    f.settings["model." + text.substr(0, sign)] = text.substr(sign + 1);
  });
  p.flag("--init", "MODEL", "Start from this model, run or PyTorch checkpoint, and take its architecture",
         assign_to(f.init));
  p.toggle("--resume", f.resume, "Go on with the run in --out; give the same flags");
}

Store store_for(const Flags& flags, bool needs_folder) {
  require(!flags.resume || !flags.overwrite, "--resume and --overwrite contradict each other");
  require(!flags.out.folder.empty() || (!flags.resume && flags.out.shards == 1),
          "--resume and --shard need --out, the run's folder");
  JobOptions options = flags.out;
  options.on_progress = [progress = std::make_shared<Progress>()](Index done, Index count) {
    inform(fmt::format("part {}/{}  {:.1f} s", done, count, progress->seconds()));
  };
  Store::IfThere if_there = flags.resume ? Store::IfThere::resume : Store::IfThere::refuse;
  if (flags.overwrite) if_there = Store::IfThere::overwrite;
  if (options.folder.empty() && needs_folder) {
    const std::time_t now = std::time(nullptr);
    options.folder = fmt::format("runs/{}-{:%Y%m%d-%H%M%S}", flags.command, *std::localtime(&now));
    if_there = Store::IfThere::beside;
  }

  std::vector<std::filesystem::path> inputs = flags.read.more_labels;
  inputs.insert(inputs.end(), {flags.data, flags.read.labels, flags.read.instances});
  inputs.push_back(std::filesystem::is_directory(flags.splits) ? flags.splits / "splits.csv" : flags.splits);
  for (const std::filesystem::path& run : flags.runs) inputs.push_back(run / "metrics.json");
  for (const std::filesystem::path& model : {flags.model_file, flags.init})
    std::ranges::copy(files_of_models(model), std::back_inserter(inputs));
  return Store(options, if_there, inputs);
}

std::optional<Trained<Model>> load_init(const Flags& flags) {
  if (flags.init.empty()) return std::nullopt;
  const std::vector<Trained<Model>> models = load_models(flags.init);
  require(models.size() == 1, "--init takes one model, and {} has one for each fold", flags.init.string());
  return models[0];
}

Settings settings_for(const Flags& flags, const Store& store) {
  Settings settings = flags.settings;
  settings["seed"] = std::to_string(flags.seed);
  settings.merge(store.older_defaults());
  return settings;
}

}  // namespace milgrad::app
