#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/test.h"

namespace testberth::report {

using TestToText = std::function<std::string(const Test&)>;

// -N. `details` gives what goes before each test's line, for -N -V.
std::string listing(const std::vector<Test>& tests, const TestToText& details);

// --print-labels.
std::string label_listing(const std::vector<Test>& tests);

// --show-only=json-v1. `executable_of` gives "" for a test whose program is missing.
std::string json_listing(const std::vector<Test>& tests, const TestToText& executable_of);

}  // namespace testberth::report
