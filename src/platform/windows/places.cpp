#include "platform/places.h"

#include "base/paths.h"
#include "platform/this_process.h"
#include "platform/windows/win32.h"

namespace testberth::platform {

std::filesystem::path temporary_files_folder(const Environment& environment) {
  std::error_code ignored;
  for (const char* name : {"TMP", "TEMP"}) {
    if (const std::string given = value_of(environment, name); !given.empty())
      return std::filesystem::absolute(given, ignored);
  }
  return std::filesystem::temp_directory_path(ignored);
}

Result<std::filesystem::path> make_temporary_folder(const Environment& environment) {
  const std::filesystem::path parent = temporary_files_folder(environment);
  std::filesystem::path path = parent / fmt::format("testberth-{:012x}", random_number() >> 16U);
  if (CreateDirectoryW(path.c_str(), nullptr) == 0)
    return fail("cannot create a folder in {}: {}", path_text(parent), last_error().message());
  return path;
}

std::filesystem::path usual_state_folder(const Environment& environment) {
  const std::filesystem::path local = value_of(environment, "LOCALAPPDATA");
  return local.is_absolute() ? local / "testberth" : "";
}

std::filesystem::path usual_ledger_folder() {
  const std::filesystem::path shared = value_of(own_environment(), "ProgramData");
  return (shared.is_absolute() ? shared : "C:/ProgramData") / "testberth-ledger";
}

}  // namespace testberth::platform
