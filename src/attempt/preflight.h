// ctest's checks before a test is started, in its order.
#pragma once

#include <optional>
#include <string>

#include "model/event.h"
#include "platform/environment.h"

namespace testberth::attempt {

// Looks as ctest does: as given, then in the folders of configurations, then for a bare name on the runner's PATH.
std::optional<std::string> find_executable(const Test& test, const std::string& configuration,
                                           const Environment& environment);

// The executable to start, or the verdict of a test that will not be.
tl::expected<std::string, Verdict> preflight(const Test& test, const Start& start, const std::string& configuration,
                                             const Environment& environment);

}  // namespace testberth::attempt
