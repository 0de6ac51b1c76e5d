// The actions of `testberth history` that move it in and out. Each returns what to print.
#pragma once

#include "app/history_store.h"
#include "sources/source.h"

namespace testberth::app {

using Operands = std::vector<std::string>;

constexpr std::array kAllRoles{Role::kTest, Role::kStep, Role::kCommand, Role::kCompile};

Result<std::string> export_history(const Operands& files, HistoryStore& store);
Result<std::string> import_history(const Operands& files, HistoryStore& store, bool into_database);
Result<std::string> export_resources(const Operands& folders, HistoryStore& store, sources::TestSource& source);

}  // namespace testberth::app
