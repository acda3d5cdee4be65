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
  NamedTensors unused = state;
  std::vector<std::pair<std::string, Tensor>> own;
  for (const auto& [name, variable] : collect(&Module::parameters_))
    own.emplace_back(name, variable->value());
  for (const auto& [name, buffer] : collect(&Module::buffers_)) own.emplace_back(name, *buffer);
  for (const auto& [name, value] : own) {
    require(unused.erase(name) == 1, "the weights have no '{}'", name);
    require(state.at(name).shape() == value.shape(), "the weights' '{}' is {}, but the model's is {}", name,
            state.at(name).shape(), value.shape());
  }
  std::map<const Module*, NamedTensors> optional;
  for (const auto& [prefix, module] : named_modules()) {
    for (const auto& entry : module->optional_state()) {
      const std::string name = dotted(prefix, entry.first);
      if (unused.erase(name) == 1) optional[module][entry.first] = state.at(name).clone();
    }
  }
  if (!unused.empty()) fail("the model has no place for '{}'", unused.begin()->first);

  for (const auto& [module, values] : optional) const_cast<Module*>(module)->load_optional_state(values);
  for (auto& [name, value] : own) value.assign(state.at(name).to(value.dtype()));
}

void Module::to(DType dtype) {
  for (const auto& named : collect(&Module::parameters_)) {
    const Variable old = *named.second = detail::latest(*named.second);  // a tied one may be done already
    if (old.value().dtype() == dtype) continue;
    *named.second = parameter(old.value().to(dtype));
    detail::node_of(*named.second)->is_frozen = !old.requires_grad();
    detail::node_of(old)->replacement = std::make_unique<Variable>(*named.second);
  }
  for (const auto& named : collect(&Module::buffers_)) *named.second = named.second->to(dtype);
}

void Module::freeze(bool on) const {
  for (const Variable& variable : parameters()) {
    detail::node_of(variable)->is_frozen = on;
    variable.zero_grad();
  }
}

/// It writes only what changes, so that threads may all ask one model for the mode that it has.
void Module::train(bool on) {
  if (*training_ != on) *training_ = on;
  for (const auto& named : children_) named.second->train(on);
}

Variable& Module::add_parameter(const std::string& name, const Tensor& value) {
  require_new(name);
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
