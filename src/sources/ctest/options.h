#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/kept_output.h"

namespace testberth::ctest {

// The flags that mean something only for a CTest build folder.
struct Options {
  std::vector<std::string> overwritten;  // "Key=value", in place of those in DartConfiguration.tcl
  bool rerun_failed = false;
  bool resume = false;
  std::string resource_spec_file;
  std::optional<bool> interactive;
  bool writes_test_xml = false;
  std::string dashboard_model = "Experimental";

  // Each that is set wins over CTestCustom's.
  std::optional<size_t> passed_output;
  std::optional<size_t> failed_output;
  std::optional<report::Truncation> truncation;
};

}  // namespace testberth::ctest
