#include <milgrad/nn/module.hpp>

namespace milgrad {

NamedVariables Module::named_parameters() const {
  NamedVariables all;
  for (const auto& [name, variable] : parameters_) all.emplace_back(name, *variable);
  for (const auto& [prefix, child] : children_) {
    for (const auto& [name, variable] : child->named_parameters())
      all.emplace_back(fmt::format("{}.{}", prefix, name), variable);
  }
  return all;
}

std::vector<Variable> Module::parameters() const {
  std::vector<Variable> all;
  for (const auto& named : named_parameters()) all.push_back(named.second);
  return all;
}

NamedTensors Module::state() const {
  NamedTensors copies;
  for (const auto& [name, variable] : named_parameters()) copies[name] = variable.value().clone();
  return copies;
}

void Module::load_state(const NamedTensors& state) {
  const NamedVariables own = named_parameters();
  NamedTensors unused = state;
  for (const auto& [name, variable] : own) {
    require(unused.erase(name) == 1, "the weights have no '{}'", name);
    require(state.at(name).shape() == variable.shape(), "the weights' '{}' is {}, but the model's is {}",
            name, state.at(name).shape(), variable.shape());
  }
  if (!unused.empty()) fail("the model has no place for '{}'", unused.begin()->first);
  for (const auto& [name, variable] : own) {
    Tensor value = variable.value();
    value.assign(state.at(name).to(value.dtype()));
  }
}

void Module::to(DType dtype) {
  for (const auto& named : parameters_) *named.second = parameter(named.second->value().to(dtype));
  for (const auto& named : children_) named.second->to(dtype);
}

void Module::train(bool on) {
  training_ = on;
  for (const auto& named : children_) named.second->train(on);
}

Variable& Module::add_parameter(const std::string& name, const Tensor& value) {
  require_new(name);
  return *parameters_.emplace_back(name, std::make_shared<Variable>(parameter(value))).second;
}

void Module::require_new(const std::string& name) const {
  const auto same = [&](const auto& named) { return named.first == name; };
  require(std::none_of(parameters_.begin(), parameters_.end(), same) &&
              std::none_of(children_.begin(), children_.end(), same),
          "the module has a '{}' already", name);
}

}  // namespace milgrad
