#include <milgrad/nn/mil/model_registry.hpp>

#include <milgrad/nn/mil/attention.hpp>

namespace milgrad {
namespace {

using Maker = std::function<std::unique_ptr<Model>(const Architecture&)>;

template <class Pool>
std::unique_ptr<Model> with_attention(const Architecture& a) {
  const Sequential encoder = make_encoder(a);
  return std::make_unique<MilModel>(encoder, Pool(a.embed, a.hidden, a.branches), a.embed, a.classes);
}

template <class Pool>
std::unique_ptr<Model> with_pooling(const Architecture& a) {
  return std::make_unique<MilModel>(make_encoder(a), Pool(), a.embed, a.classes);
}

struct Entry {
  std::string name;
  Maker make;
  bool takes_branches = false;
  Settings defaults = {};
};

std::vector<Entry>& registry() {
  static std::vector<Entry> makers = {
      {"attention", with_attention<AttentionPooling>, true},
      {"gated_attention", with_attention<GatedAttentionPooling>, true},
      {"max", with_pooling<MaxPooling>},
      {"mean", with_pooling<MeanPooling>},
      {"instance_max", detail::make_instance_model},
      {"instance_mean", detail::make_instance_model},
      {"clam_sb", detail::make_clam},
      {"clam_mb", detail::make_clam},
      {"dsmil", detail::make_dsmil},
      {"transformer", detail::make_transformer},
      {"sum", detail::make_sum},
  };
  return makers;
}

const Entry& entry_of(const std::string& name) {
  for (const Entry& entry : registry()) {
    if (entry.name == name) return entry;
  }
  fail("there is no model '{}' in this program; those registered are: {}", name,
       fmt::join(registered_models(), ", "));
}

}  // namespace

void register_model(const std::string& name, const Maker& make, const Settings& defaults) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  require(!name.empty() && std::all_of(name.begin(), name.end(), is_plain),
          "a model's name has letters, digits, '_' and '-', unlike '{}'", name);
  require(std::ranges::count(registry(), name, &Entry::name) == 0, "a model '{}' is registered already",
          name);
  registry().push_back({name, make, true, defaults});
}

std::vector<std::string> registered_models() {
  std::vector<std::string> names;
  for (const auto& entry : registry()) names.push_back(entry.name);
  return names;
}

Settings all_model_settings(const Architecture& a) {
  Settings all = entry_of(a.model).defaults;
  for (const auto& [name, value] : a.settings) {
    require(all.contains(name), "the model '{}' has no setting '{}'; it has {}", a.model, name,
            all.empty() ? "none" : fmt::format("{}", all));
    all[name] = value;
  }
  return all;
}

std::unique_ptr<Model> build_model(const Architecture& architecture) {
  Architecture a = architecture;
  a.settings = all_model_settings(a);
  require((a.input.rank() == 1 || a.input.rank() == 3) && a.input.count() > 0,
          "an instance must be [features] or [channels, height, width], not {}", a.input);
  detail::require_weights_within_limit({a.hidden, a.embed});
  detail::require_weights_within_limit({a.classes, a.branches, std::max(a.embed, a.hidden)});
  require(a.branches == 1 || entry_of(a.model).takes_branches,
          "only the attention models have branches, not '{}'", a.model);
  std::unique_ptr<Model> model = entry_of(a.model).make(a);
  detail::ModuleInternals::set_constructor(*model, [a](const Module&) { return build_model(a); });
  return model;
}

}  // namespace milgrad
