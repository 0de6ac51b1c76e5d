#include "platform/scratch_folder.h"

#include "platform/files.h"
#include "platform/places.h"

namespace testberth::platform {

Result<ScratchFolder> ScratchFolder::create(const Environment& environment) {
  TRY_LET(path, make_temporary_folder(environment));
  return ScratchFolder(std::move(path));
}

ScratchFolder::~ScratchFolder() {
  if (!path_.empty()) remove_tree(path_);
}

}  // namespace testberth::platform
