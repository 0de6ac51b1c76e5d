#include "platform/files.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/paths.h"
#include "base/text.h"
#include "platform/clock.h"
#include "platform/open_resources.h"
#include "platform/windows/win32.h"

namespace testberth::platform {
namespace {

namespace fs = std::filesystem;

constexpr size_t kReadAtOnce = 1 << 16;

Descriptor open_file(const fs::path& path, DWORD access, DWORD disposition = OPEN_EXISTING,
                     DWORD flags = FILE_ATTRIBUTE_NORMAL) {
  return own(CreateFileW(path.c_str(), access, kShareAll, nullptr, disposition, flags, nullptr));
}

// Of a file or a folder.
std::optional<BY_HANDLE_FILE_INFORMATION> facts_of(const fs::path& path) {
  const Descriptor file = open_file(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  BY_HANDLE_FILE_INFORMATION facts{};
  return file && GetFileInformationByHandle(handle_of(file), &facts) != 0 ? std::optional(facts) : std::nullopt;
}

std::uint64_t joined(DWORD high, DWORD low) {
  return std::uint64_t{high} << 32U | low;
}

// Windows calls the opening of a folder a lack of rights.
tl::unexpected<Error> cannot_read(const fs::path& path) {
  const std::string reason = last_error().message();
  std::error_code ignored;
  return fail("cannot read {}: {}", path_text(path), fs::is_directory(path, ignored) ? "Is a directory" : reason);
}

// ReadFile, which is cancelled if it waits for that long.
bool read_within(const Descriptor& file, std::string& buffer, DWORD& size, Seconds patience) {
  HANDLE timer = nullptr;
  const WAITORTIMERCALLBACK cancel = [](void* handle, BOOLEAN /*has_fired*/) { CancelIoEx(handle, nullptr); };
  if (patience != kNever)
    CreateTimerQueueTimer(&timer, nullptr, cancel, handle_of(file), milliseconds_in(patience), 0, 0);
  const bool is_read = ReadFile(handle_of(file), buffer.data(), static_cast<DWORD>(buffer.size()), &size, nullptr) != 0;
  const DWORD error = GetLastError();
  if (timer != nullptr) DeleteTimerQueueTimer(nullptr, timer, INVALID_HANDLE_VALUE);  // and waits for its callback
  SetLastError(error);
  return is_read;
}

Result<> read_from(const Descriptor& file, const fs::path& path, Seconds silence,
                   const std::function<bool(std::string_view)>& consume) {
  const bool is_pipe = GetFileType(handle_of(file)) == FILE_TYPE_PIPE;
  std::string buffer(kReadAtOnce, '\0');
  for (DWORD size = 0; read_within(file, buffer, size, is_pipe ? silence : kNever);) {
    if (size == 0 || !consume({buffer.data(), size})) return {};
  }
  if (GetLastError() == ERROR_OPERATION_ABORTED)
    return fail("cannot read {}: nothing came for {} s", path_text(path), silence);
  return GetLastError() == ERROR_BROKEN_PIPE ? Result<>() : cannot_read(path);
}

// As NUL, CON and \\.\pipe\name are.
bool is_device(const fs::path& path) {
  std::wstring full(MAX_PATH, L'\0');
  GetFullPathNameW(path.c_str(), MAX_PATH, full.data(), nullptr);
  return full.starts_with(LR"(\\.\)");
}

fs::path behind_link(const fs::path& named) {
  if (!is_link(named)) return named;
  const Descriptor file = open_file(named, FILE_READ_ATTRIBUTES);
  std::wstring real(kLongestPath, L'\0');
  real.resize(GetFinalPathNameByHandleW(handle_of(file), real.data(), kLongestPath, 0));
  // That form of a name allows no slashes, and none is needed on a drive.
  constexpr std::wstring_view kRaw = LR"(\\?\)";
  return real.empty() ? named : fs::path(real.find(L':') == kRaw.size() + 1 ? real.substr(kRaw.size()) : real);
}

}  // namespace

Result<Descriptor> create_file(const fs::path& path) {
  Descriptor file = open_file(path, GENERIC_WRITE, is_device(path) ? OPEN_EXISTING : CREATE_ALWAYS);
  if (!file) return fail("{}", last_error().message());
  return file;
}

Result<> write_all(const Descriptor& file, std::string_view data) {
  constexpr size_t kMostAtOnce = 1 << 30;
  for (DWORD written = 0; !data.empty(); data.remove_prefix(written)) {
    const auto size = static_cast<DWORD>(std::min(data.size(), kMostAtOnce));
    if (WriteFile(handle_of(file), data.data(), size, &written, nullptr) == 0)
      return fail("{}", last_error().message());
  }
  return {};
}

Descriptor open_to_append(const fs::path& path) {
  return open_file(path, FILE_APPEND_DATA | SYNCHRONIZE, OPEN_ALWAYS);
}

std::string last_error_text() {
  return last_error().message();
}

Result<> read_pieces(const fs::path& path, const std::function<bool(std::string_view)>& consume) {
  return read_bounded_pieces(path, {std::numeric_limits<Bytes>::max(), kNever}, consume);
}

Result<> read_bounded_pieces(const fs::path& path, InputLimits limits,
                             const std::function<bool(std::string_view)>& consume) {
  const Descriptor file =
      path == kStandardInput ? duplicate(GetStdHandle(STD_INPUT_HANDLE)) : open_file(path, GENERIC_READ);
  if (!file) return cannot_read(path);
  LARGE_INTEGER size{};
  const bool is_known_too_large = GetFileType(handle_of(file)) == FILE_TYPE_DISK &&
                                  GetFileSizeEx(handle_of(file), &size) != 0 && size.QuadPart > limits.size;
  Bytes total = 0;
  if (!is_known_too_large) {
    TRY(read_from(file, path, limits.silence, [&](std::string_view piece) {
      return (total += std::ssize(piece)) <= limits.size && consume(piece);
    }));
  }
  if (is_known_too_large || total > limits.size)
    return fail("{} is larger than {} MiB", path_text(path), limits.size / kMiB);
  return {};
}

std::error_code check_access(const fs::path& path, Access access) {
  // The right to execute is given to every file, so the name has to tell.
  constexpr auto kPrograms = std::to_array<std::string_view>({".bat", ".cmd", ".com", ".dll", ".exe", ".ps1"});
  if (access == Access::kExecute && std::ranges::count(kPrograms, to_lower(path.extension().string())) == 0)
    return std::make_error_code(std::errc::permission_denied);
  const DWORD wanted = access == Access::kRead ? GENERIC_READ : access == Access::kWrite ? GENERIC_WRITE : FILE_EXECUTE;
  const Descriptor file = open_file(path, wanted, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  return file || GetLastError() == ERROR_SHARING_VIOLATION ? std::error_code() : last_error();
}

std::uint64_t identity_of(const fs::path& path) {
  const auto facts = facts_of(path);
  return facts ? joined(facts->nFileIndexHigh, facts->nFileIndexLow) : 0;
}

std::string stamp_of(const fs::path& path) {
  const auto facts = facts_of(path);
  if (!facts) return "-";
  return fmt::format("{}:{};", joined(facts->nFileIndexHigh, facts->nFileIndexLow),
                     joined(facts->ftLastWriteTime.dwHighDateTime, facts->ftLastWriteTime.dwLowDateTime));
}

std::uint64_t file_system_of(const fs::path& path) {
  const auto facts = facts_of(path);
  return facts ? joined(1, facts->dwVolumeSerialNumber) : 0;  // a serial number may be 0
}

std::optional<Seconds> birth_of(const fs::path& path) {
  constexpr Seconds kFrom1601To1970 = 11'644'473'600;
  const auto facts = facts_of(path);
  return facts ? std::optional(seconds_in(facts->ftCreationTime) - kFrom1601To1970) : std::nullopt;
}

// mingw's own library sees no links.
bool is_link(const fs::path& path) {
  const DWORD attributes = GetFileAttributesW(path.c_str());
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0;
}

void remove_tree(const fs::path& path) {
  const DWORD attributes = GetFileAttributesW(path.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES) return;
  const bool is_folder = (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  if (!is_link(path)) {
    if ((attributes & FILE_ATTRIBUTE_READONLY) != 0) SetFileAttributesW(path.c_str(), FILE_ATTRIBUTE_NORMAL);
    for (const std::string& name : is_folder ? entry_names(path) : std::vector<std::string>()) remove_tree(path / name);
  }
  is_folder ? RemoveDirectoryW(path.c_str()) : DeleteFileW(path.c_str());
}

Destination destination_of(const fs::path& named) {
  if (is_device(named)) return {named};
  const fs::path path = behind_link(named);
  return {path, fs::path(path) += fmt::format(".{}.tmp", GetCurrentProcessId())};
}

// A file cannot be replaced while it is open, and a virus scanner opens each new one for a moment.
Result<> rename_over(const fs::path& from, const fs::path& to) {
  constexpr Seconds kPatience = 2;
  for (const Countdown time(kPatience); MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING) == 0;
       Sleep(10)) {
    const std::error_code error = last_error();
    const bool is_in_use = error.value() == ERROR_ACCESS_DENIED || error.value() == ERROR_SHARING_VIOLATION;
    if (!is_in_use) return fail("{}", error.message());
    if (time.has_run_out()) return fail("{}; another program may have it open", error.message());
  }
  return {};
}

}  // namespace testberth::platform
