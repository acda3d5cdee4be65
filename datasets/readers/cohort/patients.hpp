#pragma once

#include <milgrad/datasets/readers/cohort/dataset.hpp>

namespace milgrad {

/// One bag for each patient, under the patient's id, which reads from the patient's own bags.
/// `Details::parts` names those. They must agree on the label; a column in which they differ is dropped.
Dataset by_patient(const Dataset& data);

}  // namespace milgrad
