#pragma once

#include <string>

#include "model/explanation.h"

namespace testberth::report {

std::string explanation_text(const Explanation& explanation);
std::string explanation_json(const Explanation& explanation);

}  // namespace testberth::report
