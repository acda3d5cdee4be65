// The sum of the embeddings: Zaheer et al., "Deep Sets", 2017. It suits a label that depends on how many
// instances of a kind there are.
#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/nn/mil/model_registry.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad {
namespace {

/// The head sees the sum over a constant, the mean size of the first training bags, so its input is of
/// order 1.
struct SumModel : MilModel {
  explicit SumModel(const Architecture& a) : MilModel(make_encoder(a), SumPooling(), a.embed, a.classes) {}
  void adapt_to(const Segments& bags) override {
    if (usual_size.item() == 1) usual_size.assign(mean(bags.sizes(usual_size.dtype())));
  }
  Variable classify(const Variable& z) const override { return MilModel::classify(z / usual_size.item()); }
  Tensor contributions(const Tensor& h, const Tensor& shares, Index output) const override {
    return MilModel::contributions(h, Tensor::full(shares.shape(), 1 / usual_size.item(), h.dtype()), output);
  }
  std::optional<bool> allows_shortcuts() const override { return if_all_declare(encoder()); }

  Tensor& usual_size = add_buffer("usual_size", Tensor::ones({}));
};

}  // namespace

std::unique_ptr<Model> detail::make_sum(const Architecture& a) { return std::make_unique<SumModel>(a); }

}  // namespace milgrad
