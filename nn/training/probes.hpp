// Nothing may know how a model is built, so what must be known of it is found by trying it on a small bag.
#pragma once

#include <milgrad/nn/training/step.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad::detail {

/// A bag of `size` made-up instances like those that the model was scaled for, some close and some far.
Bag made_up_bag(const Model& model, const Shape& instance, Index size);

/// Whether chunks give what the whole bag gives, with the weights and the mode that the model has.
bool can_predict_in_chunks(const Model& model, const Bag& bag);

/// The shortcuts that training on these bags could use, and that change neither output nor loss.
Shortcuts prove_shortcuts(Model& model, const Bags& bags, const Objective& objective, Index batch_size,
                          Index chunk);

/// The logits, and the embedding's root mean square: enough to tell two outputs apart.
std::vector<double> digest(const Output& output);
/// Within `tolerance` of the largest of them. NaN equals nothing.
bool are_close(const std::vector<double>& a, const std::vector<double>& b, double tolerance);

/// The shapes of the parameters that `loss` depends on and the model does not have.
std::vector<Shape> unregistered_parameters(const Model& model, const Variable& loss);

/// In its scope the model trains and draws fixed random numbers. Afterwards it has its state and mode again.
class Trial {
 public:
  explicit Trial(Model& model) : model_(model), state_(model.state()), was_training_(model.is_training()) {
    model.train();
  }
  ~Trial() {
    model_.load_state(state_);
    model_.train(was_training_);
  }
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

 private:
  UseGenerator own_numbers_{Random(0)};
  Model& model_;
  NamedTensors state_;
  bool was_training_;
};

}  // namespace milgrad::detail
