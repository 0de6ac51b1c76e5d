#pragma once

#include <string_view>

namespace testberth::explain {

// The text of causes.rules. The build writes the definition.
std::string_view built_in_rules();

}  // namespace testberth::explain
