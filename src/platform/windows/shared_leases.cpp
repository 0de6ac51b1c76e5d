#include "platform/windows/shared_leases.h"

#include <algorithm>

#include "base/paths.h"
#include "platform/files.h"
#include "platform/windows/win32.h"

// After windows.h.
#include <sddl.h>

namespace testberth::platform {
namespace {

// As a sticky folder on Unix: every user may list it, add files and read them, and only a file's maker may change it.
constexpr const wchar_t* kFolderRights =
    L"D:P(A;;0x1200ab;;;WD)(A;OIIO;FR;;;WD)(A;OIIO;FA;;;CO)(A;;FA;;;OW)(A;OICI;FA;;;BA)(A;OICI;FA;;;SY)";

// A link that somebody has put there is not followed.
Descriptor open_in_ledger(const std::filesystem::path& file, DWORD access, DWORD sharing, DWORD disposition,
                          DWORD flags = 0) {
  return own(
      CreateFileW(file.c_str(), access, sharing, nullptr, disposition, flags | FILE_FLAG_OPEN_REPARSE_POINT, nullptr));
}

OVERLAPPED at_offset(std::int64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(static_cast<std::uint64_t>(offset) >> 32U);
  return place;
}

}  // namespace

Result<std::unique_ptr<SharedLeases>> SharedLeases::open(const std::string& folder) {
  const std::filesystem::path path = folder;
  SECURITY_ATTRIBUTES rights{.nLength = sizeof rights};
  ConvertStringSecurityDescriptorToSecurityDescriptorW(kFolderRights, SDDL_REVISION_1, &rights.lpSecurityDescriptor,
                                                       nullptr);
  CreateDirectoryW(path.c_str(), &rights);
  LocalFree(rights.lpSecurityDescriptor);
  // Nobody can remove it while it is open in this way, so all runs lock the same file.
  Descriptor locks = open_in_ledger(path / "locks", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, OPEN_ALWAYS);
  if (!locks) return fail("cannot open the ledger {}: {}", folder, last_error().message());
  return std::make_unique<SharedLeases>(path, std::move(locks));
}

SharedLeases::SharedLeases(std::filesystem::path folder, Descriptor locks)
    : folder_(std::move(folder)), number_(static_cast<RunNumber>(random_number() >> 4U)), locks_(std::move(locks)) {}

// A lock is a range of bytes, one for each microsecond that it lasts, so a later one no longer meets it.
bool SharedLeases::lock_at(Microseconds now) {
  OVERLAPPED place = at_offset(now);
  return LockFileEx(handle_of(locks_), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, kLockLasts, 0, &place) !=
         0;
}

void SharedLeases::unlock_at(Microseconds began) {
  OVERLAPPED place = at_offset(began);
  UnlockFileEx(handle_of(locks_), 0, kLockLasts, 0, &place);
}

// One that can be opened with no writer allowed is left from before a power cut.
bool SharedLeases::is_living(RunNumber run) const {
  const std::filesystem::path file = folder_ / entry_name(run);
  if (!open_in_ledger(file, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, OPEN_EXISTING))
    return GetLastError() == ERROR_SHARING_VIOLATION;
  DeleteFileW(file.c_str());
  return false;
}

std::set<LeaseStore::RunNumber> SharedLeases::other_runs() const {
  std::set<RunNumber> living;
  std::vector<std::string> names = entry_names(folder_);
  names.resize(std::min(names.size(), kMostRuns));
  for (const std::string& name : names) {
    const std::optional<RunNumber> run = run_named(name);
    if (run && *run != number_ && is_living(*run)) living.insert(*run);
  }
  return living;
}

std::string SharedLeases::read(RunNumber run) const {
  const Descriptor file = open_in_ledger(folder_ / entry_name(run), GENERIC_READ, kShareAll, OPEN_EXISTING);
  LARGE_INTEGER size{};
  if (!file || GetFileSizeEx(handle_of(file), &size) == 0) return {};
  std::string text(static_cast<size_t>(std::min<Bytes>(size.QuadPart + 1024, kLargestEntry)),
                   '\0');  // it may be growing
  DWORD length = 0;
  ReadFile(handle_of(file), text.data(), static_cast<DWORD>(text.size()), &length, nullptr);
  text.resize(length);
  return text;
}

// A cleaner of old files cannot remove it while it is open.
Result<> SharedLeases::renew() {
  if (entry_) return {};
  entry_ = open_in_ledger(folder_ / entry_name(number_), GENERIC_WRITE, FILE_SHARE_READ, CREATE_NEW,
                          FILE_FLAG_DELETE_ON_CLOSE | FILE_ATTRIBUTE_TEMPORARY);
  return entry_ ? Result<>() : cannot_write();
}

Result<> SharedLeases::write(std::string_view text) {
  OVERLAPPED start = at_offset(0);
  DWORD written = 0;
  const bool is_written =
      WriteFile(handle_of(entry_), text.data(), static_cast<DWORD>(text.size()), &written, &start) != 0;
  return is_written ? Result<>() : cannot_write();
}

Result<> SharedLeases::cannot_write() const {
  const std::string reason = last_error().message();
  return fail("cannot write in the ledger {}: {}", path_text(folder_), reason);
}

}  // namespace testberth::platform
