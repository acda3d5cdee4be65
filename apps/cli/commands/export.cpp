#include <milgrad/apps/cli/commands/commands.hpp>

namespace milgrad::app {

void run_export(const Flags& flags) {
  const Trained<MilModel> model = load_model_file(flags.model_file).as<MilModel>();
  std::error_code absent;
  require(!std::filesystem::equivalent(flags.model_file, flags.export_file, absent),
          "the export would replace the model itself; give another FILE");
  require(flags.overwrite || !std::filesystem::exists(flags.export_file),
          "{} exists: give another FILE, or --overwrite", flags.export_file.string());
  export_pytorch_as(flags.export_file, model, flags.attention_w ? "attention_w" : "attention_weights");

  const Architecture& a = model.architecture;
  const bool folded = model.network->normalization.has_value();
  const double threshold = model.network->calibration.threshold;
  if (threshold != 0)
    warn(
        fmt::format("PyTorch's network has no threshold: predict '{}' from a logit of {:.4g} on, not from 0. "
                    "The file's metadata keeps it, for milgrad.",
                    model.classes[1], threshold));
  finish_without_files(
      flags,
      {{"file", flags.export_file.string()},
       {"model", a.model},
       {"input", std::vector<Index>(a.input.begin(), a.input.end())},
       {"embed", a.embed},
       {"hidden", a.hidden},
       {"positive", model.classes[1]},
       {"features", model.feature_names},
       {"normalization_folded", folded},
       {"threshold_logit", threshold}},
      fmt::format(
          "Wrote {} (safetensors): {}, input {}, embed {}, hidden {}. It gives the logit of class '{}'.\n{}",
          flags.export_file.string(), a.model, a.input, a.embed, a.hidden, model.classes[1],
          folded ? "The normalisation is folded into the first layer, so give it the raw numbers, as "
                   "in your files.\n"
                 : ""));
}

}  // namespace milgrad::app
