// Two shortcuts change no result if a model treats instances apart: several bags in one forward pass, and a
// large bag in chunks. They are taken where the model's parts declare it.
#pragma once

#include <milgrad/nn/training/options.hpp>
#include <milgrad/nn/training/step.hpp>

namespace milgrad {

/// Tests a declaration, in the mode that the model has. It throws unless these bags give the same output and
/// loss with each shortcut as without. Give it bags as large as real ones. The model is left as it was.
void check_shortcuts(Model& model, const Bags& bags, const TrainOptions& options = {});

namespace detail {

Shortcuts shortcuts_for(Model& model, const Bags& bags, const Objective& objective,
                        const TrainOptions& options);
/// For a bag that is longer than a chunk.
bool can_predict_in_chunks(const Model& model, const Bag& bag);

}  // namespace detail
}  // namespace milgrad
