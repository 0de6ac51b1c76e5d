// The actions of `testberth history` that move it in and out. Each returns what to print.
#pragma once

#include "cli/records.h"

namespace testberth::cli {

using Operands = std::vector<std::string>;

constexpr std::array kAllRoles{Role::kTest, Role::kStep, Role::kCommand, Role::kCompile};

Result<std::string> export_history(const Operands& files, Records& records);
Result<std::string> import_history(const Operands& files, Records& records, bool into_database);
Result<std::string> export_resources(const Operands& folders, Records& records, const suite::Settings& settings);

}  // namespace testberth::cli
