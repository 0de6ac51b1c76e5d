#include "platform/shared_library.h"

#include "base/paths.h"
#include "platform/windows/win32.h"

namespace testberth::platform {

Result<SharedLibrary> SharedLibrary::load(const std::string& name) {
  HMODULE module = LoadLibraryW(std::filesystem::path(name).make_preferred().c_str());
  if (module == nullptr) return fail("{}: {}", name, last_error().message());
  return SharedLibrary(module);
}

// By the file's name alone, since Windows compares whole paths as they are spelt.
Result<SharedLibrary> SharedLibrary::find_loaded(const std::string& name) {
  HMODULE module = GetModuleHandleW(std::filesystem::path(name).filename().c_str());
  std::error_code ignored;
  if (module == nullptr || (is_full_path(name) && !std::filesystem::equivalent(name, file_with(module), ignored)))
    return fail("{} is not loaded", name);
  return SharedLibrary(module);
}

std::string SharedLibrary::file_with(const void* address) {
  HMODULE module = nullptr;
  if (GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                         static_cast<LPCWSTR>(address), &module) == 0)
    return "";
  std::wstring file(kLongestPath, L'\0');
  file.resize(GetModuleFileNameW(module, file.data(), kLongestPath));
  return path_text(file);
}

void* SharedLibrary::symbol(const char* name) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

}  // namespace testberth::platform
