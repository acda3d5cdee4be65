// The commands, and the headers that they are written with.
#pragma once

#include <milgrad/apps/cli/findings.hpp>
#include <milgrad/apps/cli/training_plan.hpp>
#include <milgrad/apps/study/report/csv_files.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {

void run_mnist(const Flags& flags);
void run_reproduce(const Flags& flags);
void run_check(const Flags& flags);
void run_train(const Flags& flags);
void run_cv(const Flags& flags);
void run_predict(const Flags& flags);
void run_compare(const Flags& flags);
void run_export(const Flags& flags);
void run_bench(const Flags& flags);

}  // namespace milgrad::app
