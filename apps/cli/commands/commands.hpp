#pragma once

#include <milgrad/apps/cli/flags.hpp>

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

const std::vector<std::string>& workload_names();

}  // namespace milgrad::app
