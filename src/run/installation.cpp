#include "run/installation.h"

#include "base/paths.h"
#include "platform/system.h"
#include "platform/this_process.h"

namespace testberth::run {

Result<Installation> Installation::locate() {
  TRY_LET(folder, platform::own_library_folder());
  if (const auto checked = platform::check_helpers(folder); !checked)
    return fail("{}; keep lib/testberth beside the bin folder", checked.error().message);
  const std::string name = path_text(folder);
  return Installation{name,
                      fmt::format("{}/berth-survey{}", name, platform::kConventions.program_suffix),
                      {fmt::format("{}/{}", name, platform::kConventions.probe_library), name}};
}

}  // namespace testberth::run
