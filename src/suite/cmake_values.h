// How CMake reads a string as a list, a truth value or a number.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace testberth::suite {

// Splits at each ';' that is neither escaped nor inside square brackets, and drops the empty items.
std::vector<std::string> split_list(std::string_view list);

// A value may be neither.
bool is_on(std::string_view value);
bool is_off(std::string_view value);

// The number that `value` starts with, or 0.
double leading_number(const std::string& value);

}  // namespace testberth::suite
