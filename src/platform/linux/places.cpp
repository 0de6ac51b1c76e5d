#include "platform/places.h"

#include <cstdlib>

#include "platform/files.h"
#include "platform/linux/error_text.h"

namespace testberth::platform {

std::filesystem::path temporary_files_folder(const Environment& environment) {
  std::error_code ignored;
  const std::string given = value_of(environment, "TMPDIR");
  return given.empty() ? "/tmp" : std::filesystem::absolute(given, ignored);
}

Result<std::filesystem::path> make_temporary_folder(const Environment& environment) {
  const std::string parent = temporary_files_folder(environment);
  std::string path = parent + "/testberth-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) return fail("cannot create a folder in {}: {}", parent, error_text());
  return path;
}

std::filesystem::path usual_state_folder(const Environment& environment) {
  const std::string xdg = value_of(environment, "XDG_STATE_HOME");
  const std::string home = value_of(environment, "HOME");
  if (xdg.starts_with('/')) return xdg + "/testberth";
  return home.starts_with('/') ? home + "/.local/state/testberth" : "";
}

std::filesystem::path usual_ledger_folder() {
  return "/tmp/testberth-ledger";  // not TMPDIR, which differs from job to job
}

}  // namespace testberth::platform
