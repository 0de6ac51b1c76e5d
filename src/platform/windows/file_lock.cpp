#include "platform/file_lock.h"

#include "platform/clock.h"
#include "platform/files.h"
#include "platform/open_resources.h"
#include "platform/windows/claimed_name.h"
#include "platform/windows/win32.h"

namespace testberth::platform {
namespace {

// A folder cannot be locked, and a lock in a file would keep others from reading it. So a name on this machine stands
// for each, which is the same by whatever path the file is reached.
std::string name_for(const std::filesystem::path& file, std::string_view what) {
  return fmt::format(R"(Global\testberth-{:x}-{:x}-{})", file_system_of(file), identity_of(file), what);
}

}  // namespace

Descriptor lock_folder(const std::filesystem::path& folder, Seconds patience) {
  const std::string name = name_for(folder, "lock");
  for (const Countdown time(patience);; Sleep(static_cast<DWORD>(5 + random_number() % 10))) {
    Descriptor lock = own(claim_name(name.c_str()));
    if (lock || time.has_run_out()) return lock;
  }
}

Descriptor hold_mark(const std::filesystem::path& file, std::int64_t mark) {
  return own(CreateEventA(nullptr, TRUE, FALSE, name_for(file, std::to_string(mark)).c_str()));
}

bool is_mark_free(const std::filesystem::path& file, std::int64_t mark) {
  const std::string name = name_for(file, std::to_string(mark));
  return !own(OpenEventA(SYNCHRONIZE, FALSE, name.c_str())) && GetLastError() == ERROR_FILE_NOT_FOUND &&
         identity_of(file) != 0;
}

}  // namespace testberth::platform
