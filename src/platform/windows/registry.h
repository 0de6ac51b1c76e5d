#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "platform/windows/win32.h"

namespace testberth::platform {

std::optional<DWORD> registry_number(HKEY root, const std::string& key, const std::string& name);

// The names of a key's values. None if there is no such key.
std::vector<std::string> registry_names(HKEY root, const std::string& key);

// Creates the key if it is missing.
Result<> set_registry_number(HKEY root, const std::string& key, const std::string& name, DWORD number);
Result<> remove_registry_value(HKEY root, const std::string& key, const std::string& name);

}  // namespace testberth::platform
