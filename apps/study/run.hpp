// The one way through a study: a plan and a cohort give results.
#pragma once

#include <milgrad/apps/study/results.hpp>
#include <milgrad/datasets/readers/cohort/cohort.hpp>

namespace milgrad {

/// Whatever refuses the run does so before the store is touched. The store keeps the models and all that a
/// broken run needs to go on.
Results run(const Plan& plan, const Cohort& cohort, Store& store);
Results run(const Plan& plan, const Cohort& cohort);

/// The splits that the plan gives or, for `train`, that the data's own column does; or none. They are
/// checked, and the audit gets what is wrong with them.
Splits given_splits(const Plan& plan, const Dataset& data, Audit& audit);

namespace app {

/// The names of the schema's columns of this role, such as "site", that give each bag at most one value.
std::vector<std::string> columns_with_role(const Dataset& data, const std::string& role);
/// Fills in the scores, and the findings that follow from them, for the predictions in `results`.
void score(const Plan& plan, const Dataset& data, Results& results);

}  // namespace app
}  // namespace milgrad
