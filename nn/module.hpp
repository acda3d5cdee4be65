#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

namespace detail {
struct ModuleInternals;
}

/// A tree of parameters with dotted names, such as "pooling.V.weight". It is a handle: a copy shares the
/// parameters, the buffers and the mode with the original, and a `clone` does not.
class Module {
 public:
  Module() = default;
  Module(const Module&) = default;
  Module& operator=(const Module&) = delete;
  virtual ~Module() = default;

  /// In the order of registration: a module's own, then its children's. A tied parameter comes once.
  NamedVariables named_parameters() const;
  std::vector<Variable> parameters() const;
  /// This module, named "", and all below it.
  std::vector<std::pair<std::string, const Module*>> named_modules() const;

  /// A copy of all that decides the output: the parameters, the buffers and a model's scaling.
  NamedTensors state() const;
  /// Checks all names and shapes first, and then copies the values in.
  void load_state(const NamedTensors& state);
  /// Converts the parameters and the buffers. An optimiser that has them follows.
  void to(DType dtype);
  /// Frozen parameters get no gradient, and so no step.
  void freeze(bool on = true) const;

  void train(bool on = true);
  void eval() { train(false); }
  bool is_training() const { return *training_; }

 protected:
  /// All three return a reference that lives as long as the module and its copies. Keep it as a member.
  Variable& add_parameter(const std::string& name, const Tensor& value);
  /// State that is saved and is not trained, such as a running mean.
  Tensor& add_buffer(const std::string& name, const Tensor& value);
  template <std::derived_from<Module> Child>
  Child& add_module(const std::string& name, const Child& child) {
    return add_module(name, share(child));
  }
  template <std::derived_from<Module> Child>
  Child& add_module(const std::string& name, const std::shared_ptr<Child>& child) {
    require_new(name);
    children_.emplace_back(name, child);
    return *child;
  }

  /// A copy that remembers its type.
  template <std::derived_from<Module> Child>
  static std::shared_ptr<Child> share(const Child& child) {
    const auto copy = std::make_shared<Child>(child);
    copy->Module::copy_ = [](const Module& self) -> std::shared_ptr<Module> {
      return std::make_shared<Child>(static_cast<const Child&>(self));
    };
    return copy;
  }

  /// For `clone`: a new module, constructed as this one was. Only the constructor can bind a member such as
  /// `Linear& head` to new parameters, so a module that has any says how to call it.
  virtual std::shared_ptr<Module> rebuild() const { return nullptr; }

  /// State that may be absent, which is then undefined here, and whose shape is not fixed.
  virtual NamedTensors optional_state() const { return {}; }
  virtual void load_optional_state(const NamedTensors&) {}

 private:
  friend struct detail::ModuleInternals;
  template <class T>
  using Named = std::vector<std::pair<std::string, std::shared_ptr<T>>>;

  /// The parameters or the buffers of the whole tree, a tied one under each of its names.
  template <class T>
  Named<T> collect(Named<T> Module::*own) const {
    Named<T> all = this->*own;
    for (const auto& [prefix, child] : children_) {
      for (const auto& [name, slot] : child->collect(own)) all.emplace_back(prefix + "." + name, slot);
    }
    return all;
  }
  void require_new(const std::string& name) const;

  Named<Variable> parameters_;
  Named<Tensor> buffers_;
  Named<Module> children_;
  std::shared_ptr<bool> training_ = std::make_shared<bool>(true);
  std::shared_ptr<Module> (*copy_)(const Module&) = nullptr;
};

}  // namespace milgrad
