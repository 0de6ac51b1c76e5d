#pragma once

#include <string>

#include "model/test.h"

namespace testberth::ctest {

// As in ctest, a list grows with each call, anything else is replaced, and a project's own properties mean nothing.
Result<> set_property(Test& test, const std::string& name, const std::string& value);

}  // namespace testberth::ctest
