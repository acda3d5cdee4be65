#include <milgrad/nn/mil/registry.hpp>

#include <milgrad/nn/mil/attention.hpp>
#include <milgrad/nn/mil/instance_models.hpp>

namespace milgrad {
namespace {

using Maker = std::function<std::unique_ptr<Model>(const Architecture&)>;

template <class Pool>
std::unique_ptr<Model> with_attention(const Architecture& a) {
  const Sequential encoder = make_encoder(a);
  return std::make_unique<MilModel>(encoder, Pool(a.embed, a.hidden, a.branches), a.embed, a.classes);
}

void require_one_branch(const Architecture& a) {
  require(a.branches == 1, "only the attention models have branches, not '{}'", a.model);
}

template <class Pool>
std::unique_ptr<Model> with_pooling(const Architecture& a) {
  require_one_branch(a);
  return std::make_unique<MilModel>(make_encoder(a), Pool(), a.embed, a.classes);
}

template <class M>
std::unique_ptr<Model> without_branches(const Architecture& a) {
  require_one_branch(a);
  return std::make_unique<M>(a);
}

Maker one_branch(const Maker& make) {
  return [make](const Architecture& a) {
    require_one_branch(a);
    return make(a);
  };
}

std::vector<std::pair<std::string, Maker>>& registry() {
  static std::vector<std::pair<std::string, Maker>> makers = {
      {"attention", with_attention<AttentionPooling>},
      {"gated_attention", with_attention<GatedAttentionPooling>},
      {"max", with_pooling<MaxPooling>},
      {"mean", with_pooling<MeanPooling>},
      {"instance_max", without_branches<detail::InstanceMaxModel>},
      {"instance_mean", without_branches<detail::InstanceMeanModel>},
      {"clam_sb", one_branch(detail::make_clam)},
      {"clam_mb", one_branch(detail::make_clam)},
      {"dsmil", one_branch(detail::make_dsmil)},
      {"transformer", one_branch(detail::make_transformer)},
  };
  return makers;
}

const Maker* find_maker(const std::string& name) {
  for (const auto& [own, maker] : registry()) {
    if (own == name) return &maker;
  }
  return nullptr;
}

}  // namespace

void register_model(const std::string& name, const Maker& make) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  require(!name.empty() && std::all_of(name.begin(), name.end(), is_plain),
          "a model's name has letters, digits, '_' and '-', unlike '{}'", name);
  require(find_maker(name) == nullptr, "a model '{}' is registered already", name);
  registry().emplace_back(name, make);
}

std::vector<std::string> registered_models() {
  std::vector<std::string> names;
  for (const auto& entry : registry()) names.push_back(entry.first);
  return names;
}

std::unique_ptr<Model> build_model(const Architecture& a) {
  require((a.input.rank() == 1 || a.input.rank() == 3) && a.input.count() > 0,
          "an instance must be [features] or [channels, height, width], not {}", a.input);
  detail::require_modest({a.hidden, a.embed});
  detail::require_modest({a.classes, a.branches, std::max(a.embed, a.hidden)});
  const Maker* make = find_maker(a.model);
  require(make != nullptr, "there is no model '{}' in this program; those registered are: {}", a.model,
          fmt::join(registered_models(), ", "));
  std::unique_ptr<Model> model = (*make)(a);
  detail::ModuleInternals::set_constructor(*model, [a](const Module&) { return build_model(a); });
  return model;
}

const std::vector<std::string>& model_names() {
  static const std::vector<std::string> names = {"attention", "gated_attention", "max",
                                                 "mean",      "instance_max",    "instance_mean"};
  return names;
}

std::unique_ptr<MilModel> make_model(const Architecture& a) {
  std::unique_ptr<Model> model = build_model(a);
  require(dynamic_cast<MilModel*>(model.get()) != nullptr, "'{}' is no MilModel: call build_model", a.model);
  return std::unique_ptr<MilModel>(static_cast<MilModel*>(model.release()));
}

}  // namespace milgrad
