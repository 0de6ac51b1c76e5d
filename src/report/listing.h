#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/test.h"

namespace testberth::report {

// What -N prints. With `executable_of` it is what -N -V prints.
std::string listing(const std::string& directory, const std::vector<Test>& tests,
                    const std::function<std::string(const Test&)>& executable_of);

}  // namespace testberth::report
