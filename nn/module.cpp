#include <milgrad/nn/module.hpp>

#include <set>

#include <milgrad/autograd/node.hpp>

namespace milgrad {
namespace {

std::string dotted(const std::string& prefix, const std::string& name) {
  return prefix.empty() || name.empty() ? prefix + name : prefix + "." + name;
}

}  // namespace

NamedVariables Module::named_parameters() const {
  NamedVariables all;
  std::set<const detail::Node*> seen;
  for (const auto& [name, variable] : collect(&Module::parameters_)) {
    if (seen.insert(detail::node_of(*variable).get()).second) all.emplace_back(name, *variable);
  }
  return all;
}

std::vector<Variable> Module::parameters() const {
  std::vector<Variable> all;
  for (const auto& named : named_parameters()) all.push_back(named.second);
  return all;
}

std::vector<std::pair<std::string, const Module*>> Module::named_modules() const {
  std::vector<std::pair<std::string, const Module*>> all = {{"", this}};
  for (const auto& [prefix, child] : children_) {
    for (const auto& [name, module] : child->named_modules()) all.emplace_back(dotted(prefix, name), module);
  }
  return all;
}

NamedTensors Module::state() const {
  NamedTensors copies;
  for (const auto& [name, variable] : collect(&Module::parameters_)) copies[name] = variable->value().clone();
  for (const auto& [name, buffer] : collect(&Module::buffers_)) copies[name] = buffer->clone();
  for (const auto& [prefix, module] : named_modules()) {
    for (const auto& [name, value] : module->optional_state()) {
      if (value.defined()) copies[dotted(prefix, name)] = value.clone();
    }
  }
  return copies;
}

void Module::load_state(const NamedTensors& state) {
  NamedTensors extra = state;
  std::vector<std::pair<std::string, Tensor>> own;
  for (const auto& [name, variable] : collect(&Module::parameters_))
    own.emplace_back(name, variable->value());
  for (const auto& [name, buffer] : collect(&Module::buffers_)) own.emplace_back(name, *buffer);
  std::vector<std::string> faults;
  for (const auto& [name, value] : own) {
    if (extra.erase(name) == 0) {
      faults.push_back(fmt::format("the weights have no '{}'", name));
    } else if (state.at(name).shape() != value.shape()) {
      faults.push_back(fmt::format("the weights' '{}' is {}, but the model's is {}", name,
                                   state.at(name).shape(), value.shape()));
    }
  }
  std::vector<std::pair<const Module*, NamedTensors>> optional;
  for (const auto& [prefix, module] : named_modules()) {
    NamedTensors& present = optional.emplace_back(module, NamedTensors()).second;
    for (const auto& entry : module->optional_state()) {
      const std::string name = dotted(prefix, entry.first);
      if (extra.erase(name) == 1) present[entry.first] = state.at(name).clone();
    }
  }
  for (const auto& named : extra)
    faults.push_back(fmt::format("the model has no place for '{}'", named.first));
  require(faults.empty(), "{}", fmt::join(faults, ";\n"));

  for (const auto& [module, present] : optional) const_cast<Module*>(module)->load_optional_state(present);
  for (auto& [name, value] : own) value.assign(state.at(name).to(value.dtype()));
}

void Module::to(DType dtype) {
  for (const Variable& variable : parameters()) {
    detail::Node& leaf = *detail::node_of(variable);
    leaf.dtype = dtype;
    leaf.leaf_value = leaf.leaf_value.to(dtype);
    if (leaf.grad.defined()) leaf.grad = leaf.grad.to(dtype);
  }
  for (const auto& named : collect(&Module::buffers_)) *named.second = named.second->to(dtype);
}

void Module::freeze(bool on) const {
  for (const auto& named : named_modules()) named.second->mode_->frozen = on;
  for (const Variable& variable : parameters()) detail::node_of(variable)->is_frozen = on;
  zero_grad();
}

void Module::zero_grad() const {
  for (const Variable& variable : parameters()) variable.zero_grad();
}

/// False again once a part of it is thawed.
bool Module::is_frozen() const {
  return mode_->frozen && std::ranges::none_of(parameters(), &Variable::requires_grad);
}

/// It writes only what changes, so that threads may all ask one model for the mode that it has.
void Module::train(bool on) {
  if (mode_->training != on) mode_->training = on;
  for (const auto& [name, child] : children_) {
    const bool stays_in_eval = on && !child->mode_->training && child->is_frozen() && !is_frozen();
    if (!stays_in_eval) child->train(on);
  }
}

Variable& Module::add_parameter(const std::string& name, const Tensor& value) {
  require_new(name);
  if (!value.defined()) return *left_out_.emplace_back(name, std::make_shared<Variable>()).second;
  return *parameters_.emplace_back(name, std::make_shared<Variable>(parameter(value))).second;
}

Tensor& Module::add_buffer(const std::string& name, const Tensor& value) {
  require_new(name);
  return *buffers_.emplace_back(name, std::make_shared<Tensor>(value)).second;
}

void Module::require_new(const std::string& name) const {
  const auto has_it = [&](const auto& list) {
    return std::any_of(list.begin(), list.end(), [&](const auto& named) { return named.first == name; });
  };
  require(!has_it(parameters_) && !has_it(buffers_) && !has_it(children_), "the module has a '{}' already",
          name);
}

}  // namespace milgrad
