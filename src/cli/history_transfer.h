// The actions of `testberth history` that move it in and out. Each returns what to print.
#pragma once

#include "cli/history_store.h"

namespace testberth::cli {

using Operands = std::vector<std::string>;

constexpr std::array kAllRoles{Role::kTest, Role::kStep, Role::kCommand, Role::kCompile};

Result<std::string> export_history(const Operands& files, HistoryStore& store);
Result<std::string> import_history(const Operands& files, HistoryStore& store, bool into_database);
Result<std::string> export_resources(const Operands& folders, HistoryStore& store, const suite::Settings& settings);

}  // namespace testberth::cli
