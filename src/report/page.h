// For --output-html: one page that needs no other file and no network.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/run_record.h"

namespace testberth::report {

// What one attempt took, by the history.
struct TrendPoint {
  Seconds seconds = 0;
  std::optional<Bytes> gpu;
  Bytes host = 0;
  bool passed = false;
};

// The oldest first. May be null.
using TrendOf = std::function<std::vector<TrendPoint>(const ListedTest& test)>;

std::string page_report(const RunRecord& run, const std::vector<Finding>& findings, const TrendOf& trend_of);

}  // namespace testberth::report
