// The files in report/page, which the build embeds.
#pragma once

#include <string_view>

namespace testberth::report {

std::string_view page_template();
std::string_view page_style();
std::string_view page_script();

}  // namespace testberth::report
