#pragma once

#include <string>
#include <vector>

#include "base/environment.h"
#include "model/event.h"
#include "os/spawn.h"

namespace testberth::cases {

std::vector<TestId> batch_of(const Start& start);

// Makes a GoogleTest program run just the batch's cases, and print a line for each. Its scratch folder, if it is to
// have one, goes beside `log`.
Result<> prepare_batch(const std::vector<Test>& tests, const Start& start, const std::string& log, os::Command& command,
                       Environment& environment);

}  // namespace testberth::cases
