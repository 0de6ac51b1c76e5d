#pragma once

#include <string>
#include <vector>

#include "base/environment.h"
#include "model/event.h"
#include "platform/command.h"

namespace testberth::cases {

// Makes a GoogleTest program run just the batch's cases, and print a line for each. Its scratch folder, if it is to
// have one, goes beside `log`.
Result<> prepare_batch(const std::vector<Test>& tests, const Start& start, const std::string& log,
                       platform::Command& command, Environment& environment);

}  // namespace testberth::cases
