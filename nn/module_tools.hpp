// What can be done with any module: clone it, print it, and check its gradients.
#pragma once

#include <milgrad/autograd/gradcheck.hpp>
#include <milgrad/nn/module.hpp>

namespace milgrad {

struct detail::ModuleInternals {
  template <class M>
  static std::shared_ptr<Module> clone_as(const M& module) {
    if constexpr (std::is_copy_constructible_v<M>) {
      if (typeid(module) == typeid(M)) return clone(*Module::share(module));
    }
    return clone(module);
  }
  static std::shared_ptr<Module> clone(const Module& module);
  /// For whoever constructs a module, and so can construct it again.
  static void set_constructor(Module& module,
                              std::function<std::shared_ptr<Module>(const Module&)> construct) {
    module.construct_ = std::move(construct);
  }
  /// A function that gives each part the mode again that it has now. `eval` and then `train` do not: a frozen
  /// part would stay in eval mode.
  static std::function<void()> save_modes(const Module& module);
  static bool owns(const Module& module, const Node& parameter);
  static std::string describe(const Module& module, const std::string& indent);
  static void gradcheck(Module handle, const ListFunction& f, const std::vector<Tensor>& inputs, int order);

  template <class M, class... Tensors>
  static void gradcheck_of(const M& module, int order, const Tensors&... inputs) {
    const auto f = [&](const auto&... x) -> Variable {
      auto output = module(x...);
      if constexpr (requires { output.logits; }) {
        return output.logits;
      } else if constexpr (requires { output.embedding; }) {
        return output.embedding;
      } else {
        return output;
      }
    };
    gradcheck(static_cast<const Module&>(module), taking_a_list(f, std::index_sequence_for<Tensors...>()),
              {inputs...}, order);
  }
};

/// A module with the same values, and with parameters, buffers and a mode of its own. One of yours that has
/// parameters must override `rebuild`, unless `build_model` made it.
template <std::derived_from<Module> M>
std::shared_ptr<M> clone(const M& module) {
  return std::static_pointer_cast<M>(detail::ModuleInternals::clone_as(module));
}

/// A line for each module of the tree, with its type and the shapes of its parameters.
inline std::string to_string(const Module& module) { return detail::ModuleInternals::describe(module, ""); }

/// Checks the gradients of a layer's output, a pooling's embedding or a model's logits: to the inputs, and to
/// every parameter. The module has its values and its dtype again afterwards.
template <std::derived_from<Module> M, std::same_as<Tensor>... Tensors>
void gradcheck(const M& module, const Tensors&... inputs) {
  detail::ModuleInternals::gradcheck_of(module, 1, inputs...);
}
template <std::derived_from<Module> M, std::same_as<Tensor>... Tensors>
void gradgradcheck(const M& module, const Tensors&... inputs) {
  detail::ModuleInternals::gradcheck_of(module, 2, inputs...);
}

}  // namespace milgrad

template <std::derived_from<milgrad::Module> M>
struct fmt::formatter<M> : milgrad::detail::FormatAsText<milgrad::Module> {};
