#include "platform/windows/registry.h"

namespace testberth::platform {
namespace {

Result<> outcome_of(LSTATUS status) {
  return status == ERROR_SUCCESS ? Result<>() : fail("{}", error_numbered(static_cast<DWORD>(status)).message());
}

}  // namespace

std::optional<DWORD> registry_number(HKEY root, const std::string& key, const std::string& name) {
  DWORD number = 0;
  DWORD size = sizeof number;
  const LSTATUS status =
      RegGetValueW(root, widen(key).c_str(), widen(name).c_str(), RRF_RT_REG_DWORD, nullptr, &number, &size);
  return status == ERROR_SUCCESS ? std::optional(number) : std::nullopt;
}

std::vector<std::string> registry_names(HKEY root, const std::string& key) {
  HKEY opened = nullptr;
  if (RegOpenKeyExW(root, widen(key).c_str(), 0, KEY_QUERY_VALUE, &opened) != ERROR_SUCCESS) return {};
  std::vector<std::string> names;
  std::wstring name(kLongestPath / 2, L'\0');
  for (DWORD index = 0;; ++index) {
    auto size = static_cast<DWORD>(name.size());
    if (RegEnumValueW(opened, index, name.data(), &size, nullptr, nullptr, nullptr, nullptr) != ERROR_SUCCESS) break;
    names.push_back(narrow({name.data(), size}));
  }
  RegCloseKey(opened);
  return names;
}

Result<> set_registry_number(HKEY root, const std::string& key, const std::string& name, DWORD number) {
  return outcome_of(RegSetKeyValueW(root, widen(key).c_str(), widen(name).c_str(), REG_DWORD, &number, sizeof number));
}

Result<> remove_registry_value(HKEY root, const std::string& key, const std::string& name) {
  return outcome_of(RegDeleteKeyValueW(root, widen(key).c_str(), widen(name).c_str()));
}

}  // namespace testberth::platform
