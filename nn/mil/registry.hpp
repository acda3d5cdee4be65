// Models by name, so that a model file, or a command, can ask for one.
#pragma once

#include <milgrad/nn/mil/architecture.hpp>
#include <milgrad/nn/mil/mil_model.hpp>

namespace milgrad {

/// Call it before work starts. A name has letters, digits, '_' and '-', and can be taken once.
void register_model(const std::string& name,
                    const std::function<std::unique_ptr<Model>(const Architecture&)>& make);

/// For a model that is constructed from an Architecture.
template <std::derived_from<Model> M>
void register_model(const std::string& name) {
  register_model(name, [](const Architecture& a) { return std::make_unique<M>(a); });
}

/// The built-in models, and then yours.
std::vector<std::string> registered_models();
/// The initial weights come from this thread's generator.
std::unique_ptr<Model> build_model(const Architecture& architecture);

/// The paper's six: attention, gated_attention, max, mean, instance_max, instance_mean
const std::vector<std::string>& model_names();
/// `build_model`, for those that are a MilModel, as the paper's are.
std::unique_ptr<MilModel> make_model(const Architecture& architecture);

namespace detail {

std::unique_ptr<Model> make_clam(const Architecture& architecture);
std::unique_ptr<Model> make_dsmil(const Architecture& architecture);
std::unique_ptr<Model> make_transformer(const Architecture& architecture);

}  // namespace detail
}  // namespace milgrad
