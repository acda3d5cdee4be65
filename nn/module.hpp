#pragma once

#include <typeinfo>

#include <milgrad/autograd/ops/recompute.hpp>

namespace milgrad {

namespace detail {
struct ModuleInternals;
/// Set while this thread runs `predict`. All modules then count as in eval mode, and none is changed.
bool& is_predicting();
}  // namespace detail

struct LoadOptions {
  /// Parts to pass over, such as "fc" for "fc.weight" and "fc.bias". They may be in the weights, in the
  /// module, in both or in neither. The module's keep their values.
  std::vector<std::string> skip = {};
};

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
  /// The name of its class, such as "Linear".
  std::string type_name() const;
  /// Whether training one could change the other: they have a parameter, a buffer or a part in common.
  bool shares_parameters_with(const Module& other) const;

  /// A copy of all that decides the output: the parameters, the buffers and a model's scaling.
  NamedTensors state() const;
  /// Checks all names and shapes first, and then copies the values in. Optional state that is absent is
  /// reset. It takes a PyTorch module's `state_dict()` as it is.
  void load_state(const NamedTensors& state, const LoadOptions& options = {});
  /// Converts the parameters and the buffers. Every handle of a parameter follows, an optimiser's too.
  void to(DType dtype);
  /// Frozen parameters get no gradient, and so no step.
  void freeze(bool on = true) const;
  void zero_grad() const;

  /// Sets the mode of the whole tree, except that a part that is frozen and in eval mode stays so. To train
  /// such a part, call its own `train`.
  void train(bool on = true);
  void eval() { train(false); }
  bool is_training() const { return detail::as_in_first_run(mode_->training && !detail::is_predicting()); }

  /// Whether each row of the output depends on the same row of the input alone, in the mode that the module
  /// has now. If so, several bags may go through it at once, and a large bag in chunks.
  virtual bool treats_instances_apart() const { return false; }

 protected:
  /// All three return a reference that lives as long as the module and its copies. Keep it as a member.
  /// An undefined value stands for a parameter that is left out, such as a bias. It is not listed or saved.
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

  /// False in a subclass of M, which may compute something else, and so must not inherit what M declares.
  template <class M>
  static bool is_exactly(const M* self) {
    return typeid(*self) == typeid(M);
  }

  /// A copy on the heap. If it holds nothing that copies share, then copying it is also how to rebuild it.
  template <std::derived_from<Module> Child>
  static std::shared_ptr<Child> share(const Child& child) {
    const auto copy = std::make_shared<Child>(child);
    if (copy->Module::is_bare())
      copy->Module::construct_ = [](const Module& self) { return share(static_cast<const Child&>(self)); };
    return copy;
  }

  /// For `clone`: a new module, constructed as this one was. Only the constructor can bind a member such as
  /// `Linear& head` to new parameters, so a module that has any says how to call it, unless `build_model`
  /// made it.
  virtual std::shared_ptr<Module> rebuild() const { return construct_ ? construct_(*this) : nullptr; }

  /// Before `load_state` reads them, it may rename or split weights that another library stored. The names
  /// of this module's start with `prefix`, which is empty or ends in a dot.
  virtual void translate_state(NamedTensors& /*state*/, const std::string& /*prefix*/) const {}

  /// State that may be absent, which is then undefined here, and whose shape is not fixed.
  virtual NamedTensors optional_state() const { return {}; }
  /// Gets the entries that are present, which may be none.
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
  bool is_bare() const { return parameters_.empty() && buffers_.empty() && children_.empty(); }
  bool is_frozen() const;

  struct Mode {
    bool training = true, frozen = false;
  };

  Named<Variable> parameters_, left_out_;
  Named<Tensor> buffers_;
  Named<Module> children_;
  std::shared_ptr<Mode> mode_ = std::make_shared<Mode>();
  std::function<std::shared_ptr<Module>(const Module&)> construct_;  // the default of `rebuild`
};

}  // namespace milgrad
