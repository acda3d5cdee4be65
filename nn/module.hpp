#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// A tree of parameters with dotted names, such as "pooling.V.weight". A copy shares them with the original.
class Module {
 public:
  Module() = default;
  Module(const Module&) = default;
  Module& operator=(const Module&) = delete;
  virtual ~Module() = default;

  /// In the order of registration: a module's own, then its children's.
  NamedVariables named_parameters() const;
  std::vector<Variable> parameters() const;

  /// A copy of every parameter's value.
  NamedTensors state() const;
  /// Checks all names and shapes first, and then copies the values in.
  void load_state(const NamedTensors& state);
  /// Replaces the parameters, so make the optimiser afterwards.
  void to(DType dtype);

  void train(bool on = true);
  void eval() { train(false); }
  bool is_training() const { return training_; }

 protected:
  /// Both return a reference that lives as long as the module and its copies. Keep it as a member.
  Variable& add_parameter(const std::string& name, const Tensor& value);
  template <std::derived_from<Module> Child>
  Child& add_module(const std::string& name, const Child& child) {
    return add_module(name, std::make_shared<Child>(child));
  }
  template <std::derived_from<Module> Child>
  Child& add_module(const std::string& name, const std::shared_ptr<Child>& child) {
    require_new(name);
    children_.emplace_back(name, child);
    return *child;
  }

 private:
  void require_new(const std::string& name) const;

  std::vector<std::pair<std::string, std::shared_ptr<Variable>>> parameters_;
  std::vector<std::pair<std::string, std::shared_ptr<Module>>> children_;
  bool training_ = true;
};

}  // namespace milgrad
