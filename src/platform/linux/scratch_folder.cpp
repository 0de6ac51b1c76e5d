#include "platform/scratch_folder.h"

#include <cstdlib>

#include "platform/files.h"

namespace testberth::platform {

Result<std::filesystem::path> make_temporary_folder(const Environment& environment) {
  std::error_code ignored;
  const std::string given = value_of(environment, "TMPDIR");
  const std::string parent = given.empty() ? "/tmp" : std::filesystem::absolute(given, ignored);
  std::string path = parent + "/testberth-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) return fail("cannot create a folder in {}: {}", parent, error_text());
  return path;
}

Result<ScratchFolder> ScratchFolder::create(const Environment& environment) {
  TRY_LET(path, make_temporary_folder(environment));
  return ScratchFolder(std::move(path));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

}  // namespace testberth::platform
