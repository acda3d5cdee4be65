#include <milgrad/nn/mil/mil_model.hpp>

namespace milgrad {

MilModel::MilModel(const std::shared_ptr<Layer>& encoder, const std::shared_ptr<Pooling>& pooling,
                   Index width, Index classes)
    : encoder_(add_module("encoder", encoder)),
      pooling_(add_module("pooling", pooling)),
      head_(add_module("head", Linear(pooling_.branches() * width, classes == 2 ? 1 : classes))) {
  require(classes >= 2, "a model needs at least two classes, not {}", classes);
}

Output MilModel::forward(const Variable& x, const Segments& bags) const {
  const Variable h = embed(x);                      // [instances, width]
  const Pooled pooled = pooling_.forward(h, bags);  // [bags, branches * width]
  if (!has_contributions()) return {classify(pooled.embedding), pooled};
  return {classify(pooled.embedding), pooled, [this, h = h.value(), shares = pooled.shares](Index output) {
            return Contributions{contributions(h, shares, output), bias(output)};
          }};
}

std::shared_ptr<Module> MilModel::rebuild() const {
  if (typeid(*this) != typeid(MilModel)) return Model::rebuild();
  const Index width = head_.weight.size(1) / pooling_.branches();
  return std::make_shared<MilModel>(MilModel(clone(encoder_), clone(pooling_), width, classes()));
}

}  // namespace milgrad
