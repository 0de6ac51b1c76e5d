#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/units.h"
#include "platform/descriptor.h"

namespace testberth::platform {

// Why the last call of this header's, or of the system's, has failed.
std::string last_error_text();

Result<Descriptor> create_file(const std::filesystem::path& path);
Result<> write_all(const Descriptor& file, std::string_view data);
Descriptor open_to_append(const std::filesystem::path& path);
Result<> append_file(const std::filesystem::path& path, std::string_view data);

// Passes the file to `consume` piece by piece, until its end or until `consume` returns false.
Result<> read_pieces(const std::filesystem::path& path, const std::function<bool(std::string_view)>& consume);
Result<std::string> read_file(const std::filesystem::path& path);

// The limits on what users name or write. docs/formats.md says which file has which.
constexpr Bytes kLargestHandWritten = 16 * kMiB;
constexpr Bytes kLargestGenerated = 256 * kMiB;

struct InputLimits {
  Bytes size = kLargestGenerated;
  Seconds silence = 60;  // of a pipe that has a writer
};

// The name by which the functions below read the standard input.
constexpr const char* kStandardInput = "/dev/stdin";

// As read_pieces(), for a file that a user names or writes. It refuses one that passes the limits, a device such as
// /dev/zero, and a FIFO that nobody opens for writing.
Result<> read_bounded_pieces(const std::filesystem::path& path, InputLimits limits,
                             const std::function<bool(std::string_view)>& consume);
Result<std::string> read_bounded(const std::filesystem::path& path, Bytes largest = kLargestGenerated);

// Whether this user may. If not, the error says why.
enum class Access { kRead, kWrite, kExecute };
std::error_code check_access(const std::filesystem::path& path, Access access);

// Tells one file from another that has taken its name. 0 if there is none.
std::uint64_t identity_of(const std::filesystem::path& path);

// Changes whenever the file is replaced or written to.
std::string stamp_of(const std::filesystem::path& path);

// By the shell's *, ? and [].
bool matches_wildcards(const std::string& pattern, const std::string& name);

// A symbolic link, or on Windows a junction too.
bool is_link(const std::filesystem::path& path);

// As far as it can. What a link leads to stays.
void remove_tree(const std::filesystem::path& path);

// None if the folder cannot be read.
std::vector<std::string> entry_names(const std::filesystem::path& folder);

// Where what is written under a name ends up, once the user's links are followed.
struct Destination {
  std::filesystem::path path;
  std::filesystem::path draft;  // of this process; empty for a pipe or a device, which a rename would replace
};
Destination destination_of(const std::filesystem::path& named);

Result<> rename_over(const std::filesystem::path& from, const std::filesystem::path& to);

// Leaves the old file or the whole new one, never a part. A pipe or a device is written to as it is.
Result<> replace_file(const std::filesystem::path& path, std::string_view content);

// The same, for content that `produce` prints piece by piece.
using Print = std::function<void(std::string_view)>;
Result<> replace_file(const std::filesystem::path& named, const std::function<void(const Print&)>& produce);

// Says now what would stop replace_file() later. Creates the folder if it is missing.
Result<> check_replaceable(const std::filesystem::path& named);

}  // namespace testberth::platform
