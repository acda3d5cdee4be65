#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/study/report/metrics.hpp>

namespace milgrad::app {
namespace {

/// The text for the terminal. `facts` gets the same.
std::string export_for_pytorch(const Flags& flags, const Trained<Model>& model, Json& facts) {
  const Architecture& a = model.architecture;
  require(model.encoder.name.empty(), "a model on a pretrained encoder has no PyTorch form");
  require(!flags.attention_w || a.model == "gated_attention",
          "--attention-w is for the gated_attention model");
  export_pytorch_as(flags.export_file, model.as<MilModel>(),
                    flags.attention_w ? "attention_w" : "attention_weights");
  const bool is_folded = model.network->normalization.has_value();
  const double threshold = model.network->calibration.threshold;
  facts.update({{"model", a.model},
                {"input", std::vector<Index>(a.input.begin(), a.input.end())},
                {"embed", a.embed},
                {"hidden", a.hidden},
                {"positive", model.classes[1]},
                {"features", model.feature_names},
                {"normalization_folded", is_folded},
                {"threshold_logit", threshold}});
  return fmt::format(
      "{}, input {}, embed {}, hidden {}. It gives the logit of class '{}', which is predicted from {:.4g} "
      "on.{}",
      a.model, a.input, a.embed, a.hidden, model.classes[1], threshold,
      is_folded
          ? "\nThe scaling is folded into the first layer, so give it the raw numbers, as in your files."
          : "");
}

}  // namespace

Shown export_command(const Flags& flags) {
  require(flags.seed == 1, "export does not read --seed");
  const std::vector<Trained<Model>> models = load_models(flags.model_file);
  const Trained<Model> model = models.size() == 1 ? models[0] : mean_of_models(models);
  std::error_code absent;
  for (const std::filesystem::path& own : files_of_models(flags.model_file))
    require(!std::filesystem::equivalent(own, flags.export_file, absent),
            "the export would replace the model itself; give another FILE");
  require(flags.overwrite || !std::filesystem::exists(flags.export_file),
          "{} exists: give another FILE, or --overwrite", flags.export_file.string());
  Store store = store_for(flags, false);
  store.begin({"export"});

  Json facts = {{"file", flags.export_file.string()}};
  std::string text = "a copy of the model, with nothing that recognises a patient.";
  if (flags.export_format == "milgrad")
    save_trained(flags.export_file, model);
  else
    text = export_for_pytorch(flags, model, facts);
  return finish(store, facts, fmt::format("Wrote {} (safetensors): {}\n", flags.export_file.string(), text));
}

}  // namespace milgrad::app
