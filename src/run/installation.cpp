#include "run/installation.h"

#include <unistd.h>

#include <filesystem>

#include "os/files.h"

namespace testberth::run {

Result<Installation> Installation::locate() {
  std::error_code error;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return fail("cannot find testberth's own files through /proc/self/exe: {}", error.message());
  const std::filesystem::path folder = program.parent_path().parent_path() / "lib/testberth";
  Installation found{folder / "berth-shepherd", folder / "berth-survey", {folder / "libtestberth_probe.so", folder}};
  if (access(found.shepherd.c_str(), X_OK) != 0) {
    return fail("cannot run {}: {}; keep lib/testberth beside the bin folder", found.shepherd, os::error_text());
  }
  return found;
}

}  // namespace testberth::run
