#include <milgrad/nn/module.hpp>

#include <cxxabi.h>

#include <cstdlib>
#include <set>

#include <milgrad/autograd/node.hpp>

namespace milgrad {
namespace {

std::string dotted(const std::string& prefix, const std::string& name) {
  return prefix.empty() || name.empty() ? prefix + name : prefix + "." + name;
}

/// The first few, and how many more there are.
std::string first_few(const std::vector<std::string>& items, std::string_view separator) {
  const Index shown = std::min<Index>(3, std::ssize(items)), more = std::ssize(items) - shown;
  const std::string first = fmt::format("{}", fmt::join(items.begin(), items.begin() + shown, separator));
  return more == 0 ? first : fmt::format("{}, and {} more", first, more);
}

/// Requires the same names on both sides, with the same shapes.
void require_match(const NamedTensors& own, const NamedTensors& given) {
  std::vector<std::string> missing, misshapen, extra, faults;
  for (const auto& [name, value] : own) {
    if (!given.contains(name)) {
      missing.push_back("'" + name + "'");
    } else if (given.at(name).shape() != value.shape()) {
      misshapen.push_back(fmt::format("the weights' '{}' is {}, but the model's is {}", name,
                                      given.at(name).shape(), value.shape()));
    }
  }
  for (const auto& named : given) {
    if (!own.contains(named.first)) extra.push_back("'" + named.first + "'");
  }
  if (!missing.empty()) faults.push_back("the weights have no " + first_few(missing, ", "));
  if (!misshapen.empty()) faults.push_back(first_few(misshapen, ";\n"));
  if (!extra.empty()) faults.push_back("the model has no place for " + first_few(extra, ", "));
  require(faults.empty(), "{}", fmt::join(faults, ";\n"));
}

const void* address_of(const Tensor& x) {
  return with_dtype(x.dtype(), [&]<class T>(T) -> const void* { return x.data<T>(); });
}

}  // namespace

bool& detail::is_predicting() {
  thread_local bool predicting = false;
  return predicting;
}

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

std::string Module::type_name() const {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(typeid(*this).name(), nullptr, nullptr, nullptr), std::free);
  const std::string full = name.get();
  return full.starts_with("milgrad::") ? full.substr(full.rfind(':', full.find('<')) + 1) : full;
}

bool Module::shares_parameters_with(const Module& other) const {
  const auto addresses = [](const Module& root) {
    std::set<const void*> all;
    for (const auto& named : root.named_modules()) all.insert(named.second->mode_.get());
    for (const auto& named : root.collect(&Module::parameters_))
      all.insert(address_of(named.second->value()));
    for (const auto& named : root.collect(&Module::buffers_)) all.insert(address_of(*named.second));
    return all;
  };
  const std::set<const void*> own = addresses(*this), others = addresses(other);
  return std::any_of(own.begin(), own.end(), [&](const void* address) { return others.contains(address); });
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

void Module::load_state(const NamedTensors& state, const LoadOptions& options) {
  NamedTensors own, given = state;
  for (const auto& [name, variable] : collect(&Module::parameters_)) own[name] = variable->value();
  for (const auto& [name, buffer] : collect(&Module::buffers_)) own[name] = *buffer;
  const auto is_skipped = [&](const auto& named) {
    return std::ranges::any_of(
        options.skip, [&](const std::string& part) { return (named.first + ".").starts_with(part + "."); });
  };

  std::vector<std::pair<const Module*, NamedTensors>> optional;
  for (const auto& [path, module] : named_modules()) {
    const std::string prefix = path.empty() ? "" : path + ".";
    module->translate_state(given, prefix);
    // PyTorch's batch norms count their steps, which only a momentum of None needs.
    const std::string counter = prefix + "num_batches_tracked";
    if (own.contains(prefix + "running_mean") && !own.contains(counter)) given.erase(counter);

    NamedTensors& present = optional.emplace_back(module, NamedTensors()).second;
    for (const auto& [name, value] : module->optional_state()) {
      const auto stored = given.extract(prefix + name);
      if (is_skipped(std::pair(prefix + name, value))) {
        if (value.defined()) present[name] = value;
      } else if (!stored.empty()) {
        present[name] = stored.mapped().clone();
      }
    }
  }
  std::erase_if(own, is_skipped);
  std::erase_if(given, is_skipped);
  require_match(own, given);

  for (const auto& [module, present] : optional) const_cast<Module*>(module)->load_optional_state(present);
  for (auto& [name, value] : own) value.assign(given.at(name).to(value.dtype()));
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
  const Variable leaf = parameter(value);
  detail::node_of(leaf)->is_in_module = true;
  return *parameters_.emplace_back(name, std::make_shared<Variable>(leaf)).second;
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
