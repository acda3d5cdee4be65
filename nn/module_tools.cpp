#include <milgrad/nn/module_tools.hpp>

#include <milgrad/autograd/node.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad::detail {
namespace {

DType dtype_of(const Module& module) {
  const NamedVariables all = module.named_parameters();
  return all.empty() ? DType::float32 : all[0].second.dtype();
}

}  // namespace

std::shared_ptr<Module> ModuleInternals::clone(const Module& module) {
  const UseGenerator untouched((Random()));  // the initial weights are overwritten
  std::shared_ptr<Module> copy = module.rebuild();
  if (!copy || copy->type_name() != module.type_name()) copy = module.Module::rebuild();  // it was a base's
  require(copy && copy->type_name() == module.type_name(),
          "clone: {0} must say how it is constructed: `std::shared_ptr<Module> rebuild() const override {{ "
          "return std::make_shared<{0}>(...); }}`",
          module.type_name());
  copy->mode_ = std::make_shared<Module::Mode>();
  require(!module.shares_parameters_with(*copy),
          "clone: the `rebuild` of {} must clone the parts that it passes on", module.type_name());
  copy->to(dtype_of(module));
  copy->load_state(module.state());

  const auto originals = module.collect(&Module::parameters_), copies = copy->collect(&Module::parameters_);
  std::map<const Node*, Variable> copy_of;  // so that tied parameters are tied again
  for (std::size_t i = 0; i < originals.size(); ++i) {
    const Node* original = node_of(*originals[i].second).get();
    *copies[i].second = copy_of.emplace(original, *copies[i].second).first->second;
    node_of(*copies[i].second)->is_frozen = original->is_frozen;
  }
  const auto old_parts = module.named_modules(), new_parts = copy->named_modules();
  for (std::size_t i = 0; i < old_parts.size(); ++i)
    *new_parts.at(i).second->mode_ = *old_parts[i].second->mode_;
  return copy;
}

std::function<void()> ModuleInternals::save_modes(const Module& module) {
  std::vector<std::pair<std::shared_ptr<Module::Mode>, bool>> saved;
  for (const auto& named : module.named_modules())
    saved.emplace_back(named.second->mode_, named.second->mode_->training);
  return [saved] {
    for (const auto& [mode, training] : saved) {
      if (mode->training != training) mode->training = training;
    }
  };
}

bool ModuleInternals::owns(const Module& module, const Node& parameter) {
  const auto is_it = [&](const auto& named) { return node_of(*named.second).get() == &parameter; };
  const auto has_it = [&](const auto& named) { return owns(*named.second, parameter); };
  return std::ranges::any_of(module.parameters_, is_it) || std::ranges::any_of(module.children_, has_it);
}

std::string ModuleInternals::describe(const Module& module, const std::string& indent) {
  std::vector<std::string> own;
  for (const auto& [name, variable] : module.parameters_)
    own.push_back(
        fmt::format("{} {}{}", name, variable->shape(), variable->requires_grad() ? "" : " frozen"));
  for (const auto& [name, buffer] : module.buffers_)
    own.push_back(fmt::format("{} {} buffer", name, buffer->shape()));
  std::string text = module.type_name() + (own.empty() ? "" : fmt::format("({})", fmt::join(own, ", ")));
  for (const auto& [name, child] : module.children_)
    text += fmt::format("\n{}  {}: {}", indent, name, describe(*child, indent + "  "));
  return text;
}

void ModuleInternals::gradcheck(Module handle, const ListFunction& f, const std::vector<Tensor>& inputs,
                                int order) {
  const DType dtype = dtype_of(handle);
  const NamedTensors before = handle.state();
  const auto convert = [&](DType wanted) {
    handle.to(wanted);
    handle.load_state(before);
  };
  convert(DType::float64);
  NamedVariables trained = handle.named_parameters();
  std::erase_if(trained, [](const auto& named) { return !named.second.requires_grad(); });
  try {
    check_gradients(f, inputs, order, {trained, convert});
  } catch (const Error& error) {
    convert(dtype);
    if (std::string_view(error.what()).find("mixed dtypes") == std::string_view::npos) throw;
    fail(
        "gradcheck: a part of the module stayed float32; register it with add_module, add_parameter or "
        "add_buffer ({})",
        error.what());
  } catch (...) {
    convert(dtype);
    throw;
  }
  convert(dtype);
}

}  // namespace milgrad::detail
