#pragma once

#include <optional>
#include <vector>

#include "sources/ctest/expansion.h"

namespace testberth::ctest {

// The conditions that CMake and the discovery modules generate: EXISTS, IS_NEWER_THAN and MATCHES, with NOT, joined by
// OR or by AND. None for any other, since its meaning may depend on the version of CMake and on its policies.
std::optional<bool> evaluate_condition(const std::vector<Word>& words, const Variables& variables);

}  // namespace testberth::ctest
