#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "report/kept_output.h"

namespace testberth::ctest {

struct Dashboard {
  std::string stamp;  // "<tag>-<model>"
  std::string generator;
  std::function<std::optional<std::string>(const std::string& file)> archive;  // the file as a .tar.gz
};

// The Test.xml of -T Test, which CDash, VS Code and Jenkins read.
std::string dashboard_xml(const RunRecord& run, const std::vector<Test>& tests, const Dashboard& dashboard,
                          const report::OutputLimits& limits);

}  // namespace testberth::ctest
