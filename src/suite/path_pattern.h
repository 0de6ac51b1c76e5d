// Patterns for paths: *, ? and [a-z] within one name, and ** for any number of folders.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/units.h"

namespace testberth::suite {

bool path_matches(std::string_view pattern, std::string_view path);

// For a name that is no path, in which * matches '/' too.
bool name_matches(const std::string& pattern, const std::string& name);

// The size of each file that matches, by its path as the pattern spells it. ** does not follow links to folders.
// A folder that cannot be listed is an error, since what is too large might be in there.
Result<std::map<std::string, Bytes>> files_matching(const std::string& pattern, const std::string& folder);

}  // namespace testberth::suite
