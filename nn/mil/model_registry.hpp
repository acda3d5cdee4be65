// Models by name, so that a model file, or a command, can ask for one.
#pragma once

#include <milgrad/nn/mil/architecture.hpp>
#include <milgrad/nn/mil/mil_model.hpp>
#include <milgrad/nn/settings.hpp>

namespace milgrad {

/// Call it before work starts. A name has letters, digits, '_' and '-', and can be taken once.
/// `defaults` lists the model's own settings, which it finds in `Architecture::settings`.
void register_model(const std::string& name,
                    const std::function<std::unique_ptr<Model>(const Architecture&)>& make,
                    const Settings& defaults = {});

/// For a model that is constructed from an Architecture.
template <std::derived_from<Model> M>
void register_model(const std::string& name, const Settings& defaults = {}) {
  register_model(
      name, [](const Architecture& a) { return std::make_unique<M>(a); }, defaults);
}

/// The built-in models, and then yours.
std::vector<std::string> registered_models();
/// The initial weights come from this thread's generator.
std::unique_ptr<Model> build_model(const Architecture& architecture);

/// The defaults of the model's own settings, changed by those that the architecture has.
Settings all_model_settings(const Architecture& architecture);

namespace detail {

std::unique_ptr<Model> make_instance_model(const Architecture& architecture);
std::unique_ptr<Model> make_sum(const Architecture& architecture);
std::unique_ptr<Model> make_clam(const Architecture& architecture);
std::unique_ptr<Model> make_dsmil(const Architecture& architecture);
std::unique_ptr<Model> make_transformer(const Architecture& architecture);

}  // namespace detail
}  // namespace milgrad
