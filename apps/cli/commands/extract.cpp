#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/study/files/extractor.hpp>
#include <milgrad/apps/study/report/metrics.hpp>

namespace milgrad::app {

Shown extract_command(const Flags& flags) {
  require(flags.seed == 1, "extract does not read --seed");
  Store store = store_for(flags);
  const std::string name =
      flags.settings.contains("encoder") ? flags.settings.at("encoder") : default_encoder;
  const PretrainedEncoder encoder = load_encoder(name, {.on_download = download_progress()});
  ReadOptions options = flags.read;
  options.task = "classification";
  options.labels_required = false;
  options.ignores_labels = true;
  options.least_encoded_side = 1;
  const Dataset images = read_cohort(flags, options).data;
  require(images.bags[0].shape.rank() == 4, "extract takes images, and {} holds features",
          flags.data.string());

  store.begin({"extract",
               {{"encoder", encoder.name}, {"revision", encoder.revision}, {"checksum", encoder.checksum}}});
  Index written = 0;
  store.fill("features", [&](const std::filesystem::path& folder) {
    Progress progress;
    written = extract_features(encoder, images, folder, [&](double done) { progress.show(done); });
  });
  return finish(store, {{"bags", images.bags.size()}, {"written", written}, {"features", encoder.width}},
                fmt::format("{} have {} features an image in features/, of which {} are new.\n",
                            counted(images.bags.size(), "bag"), encoder.width, written));
}

}  // namespace milgrad::app
