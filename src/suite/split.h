#pragma once

#include <functional>
#include <optional>
#include <string>

#include "suite/suite.h"

namespace testberth::suite {

using FindExecutable = std::function<std::optional<std::string>(const Test&)>;

// Replaces each GoogleTest program that is to be split by its cases. `by_default` is for tests that do not say.
void split_tests(Suite& suite, Split by_default, int jobs, const Environment& environment,
                 const FindExecutable& find_executable);

}  // namespace testberth::suite
