#include "probes/linux/code_map.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "platform/descriptor.h"
#include "probes/linux/unnoticed.h"
#include "probes/runtime.h"

namespace testberth::probe {
namespace {

using File = LargeAllocations::File;

// Its number, from 1. 0 if there is no room.
size_t list_file(std::string_view path, LargeAllocations& list) {
  constexpr std::string_view kGone = " (deleted)";
  const bool is_gone = path.ends_with(kGone);
  if (is_gone) path.remove_suffix(kGone.size());
  decltype(File::path) whole{};
  if (!path.starts_with('/') || path.size() >= whole.size()) return 0;
  std::ranges::copy(path, whole.begin());
  struct stat status {};
  const FileStamp stamp = !is_gone && stat(whole.data(), &status) == 0 ? FileStamp::of(status) : FileStamp();

  const size_t used = std::min(static_cast<size_t>(list.files_used), list.files.size());
  for (size_t place = 0; place < used; ++place) {
    const File& file = list.files[place];
    if (file.is_written != 0 && file.stamp == stamp && file.path == whole) return place + 1;
  }
  const auto place = static_cast<size_t>(list.files_used++);
  if (place >= list.files.size()) return 0;
  list.files[place].stamp = stamp;
  list.files[place].path = whole;
  list.files[place].is_written = 1;
  return place + 1;
}

std::string_view take_word(std::string_view& line, char end = ' ') {
  const std::string_view word(line.data(), std::min(line.find(end), line.size()));
  line.remove_prefix(std::min(line.find_first_not_of(end, word.size()), line.size()));
  return word;
}

std::uintptr_t hexadecimal(std::string_view word) {
  std::uintptr_t number = 0;
  for (const char digit : word)
    number = 16 * number + static_cast<unsigned>(digit <= '9' ? digit - '0' : digit - 'a' + 10);
  return number;
}

// Until `visit` returns false. A line is cut only where its path is too long to list anyway.
void for_each_mapping(auto visit) {
  const platform::Descriptor maps(open("/proc/self/maps", O_RDONLY | O_CLOEXEC));
  std::array<char, 2048> piece{};
  std::array<char, sizeof(File::path) + 128> line{};
  size_t length = 0;
  for (ssize_t got = 0; maps && (got = TEMP_FAILURE_RETRY(read(maps.get(), piece.data(), piece.size()))) > 0;) {
    for (const char letter : std::string_view(piece.data(), static_cast<size_t>(got))) {
      if (letter != '\n') {
        if (length < line.size()) line[length++] = letter;
      } else if (!visit(std::string_view(line.data(), std::exchange(length, 0)))) {
        return;
      }
    }
  }
}

}  // namespace

void find_code_ranges(std::span<const std::uintptr_t> addresses, std::span<CodeRange> ranges, LargeAllocations& list) {
  const Unnoticed unnoticed;
  size_t lacking = addresses.size();
  for_each_mapping([&](std::string_view line) {
    CodeRange range{hexadecimal(take_word(line, '-')), hexadecimal(take_word(line))};
    if (std::ranges::none_of(addresses, [&](std::uintptr_t address) { return range.has(address); })) return true;
    take_word(line);  // its permissions
    const std::uintptr_t offset = hexadecimal(take_word(line));
    take_word(line);  // its device
    take_word(line);  // its inode
    if (const size_t number = list_file(line, list)) range.first = Frame{number} << kOffsetBits | offset;
    for (size_t i = 0; i < addresses.size(); ++i) {
      if (!range.has(addresses[i])) continue;
      ranges[i] = range;
      --lacking;
    }
    return lacking > 0;
  });
}

}  // namespace testberth::probe
